mod browsing;
mod contents;
mod degenerate;
mod driver;
mod first_screen;
mod names;
mod rendered;
mod synthetic;

mod browsing;
mod contents;
mod degenerate;
mod driver;
mod names;
mod rendered;
mod synthetic;

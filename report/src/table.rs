//! A table of text that can be written as HTML and as LaTeX.

use maud::{Markup, html};

/// A longer table scrolls on screen, and breaks across pages in LaTeX.
const LONG: usize = 36;

#[derive(Clone, Copy, PartialEq)]
pub enum Align {
    Left,
    /// Text that may need to wrap.
    Prose,
    Centre,
    Right,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Tone {
    #[default]
    Plain,
    /// Passed a test.
    Strong,
    /// Broke an assumption, or failed.
    Warning,
    /// Says nothing either way.
    Faint,
}

#[derive(Clone, Default)]
pub struct Cell {
    text: String,
    link: Option<String>,
    tip: Option<String>,
    tone: Tone,
}

impl Cell {
    pub fn new(text: impl Into<String>) -> Self {
        Self { text: text.into(), ..Self::default() }
    }

    /// Links to the page or anchor with this id.
    pub fn link(self, id: String) -> Self {
        Self { link: Some(id), ..self }
    }

    pub fn tip(self, tip: impl Into<String>) -> Self {
        Self { tip: Some(tip.into()), ..self }
    }

    pub fn tone(self, tone: Tone) -> Self {
        Self { tone, ..self }
    }

    pub fn tone_if(self, condition: bool, tone: Tone) -> Self {
        if condition { self.tone(tone) } else { self }
    }
}

pub struct Table {
    /// The name of its LaTeX file, if it has one.
    pub name: Option<String>,
    title: String,
    caption: String,
    columns: Vec<(String, Align)>,
    /// A row whose first cell is empty goes on from the row above.
    pub rows: Vec<Vec<Cell>>,
}

impl Table {
    pub fn new(title: impl Into<String>, caption: impl Into<String>) -> Self {
        Self { name: None, title: title.into(), caption: caption.into(), columns: Vec::new(), rows: Vec::new() }
    }

    pub fn named(self, name: String) -> Self {
        Self { name: Some(name), ..self }
    }

    pub fn columns(mut self, align: Align, headings: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.columns.extend(headings.into_iter().map(|heading| (heading.into(), align)));
        self
    }

    pub fn rows(self, rows: impl IntoIterator<Item = Vec<Cell>>) -> Self {
        Self { rows: rows.into_iter().collect(), ..self }
    }

    pub fn html(&self) -> Markup {
        let align = |align: Align| match align {
            Align::Left => Some("left"),
            Align::Prose => Some("prose"),
            Align::Centre => Some("centre"),
            Align::Right => None,
        };
        let tone = |tone: Tone| match tone {
            Tone::Plain => None,
            Tone::Strong => Some("strong"),
            Tone::Warning => Some("warning"),
            Tone::Faint => Some("faint"),
        };
        html! {
            div.table data-name=[&self.name] {
                p.caption { b { (self.title) "." } " " (self.caption) }
                div.scroll.long[self.rows.len() > LONG] tabindex="0" {
                    table aria-label=(self.title) {
                        thead { tr { @for column in &self.columns { th class=[align(column.1)] { (column.0) } } } }
                        @for run in self.rows.chunk_by(|_, next| next[0].text.is_empty()) {
                            tbody { @for (index, row) in run.iter().enumerate() { tr {
                                @for (place, (cell, column)) in row.iter().zip(&self.columns).enumerate().skip(index.min(1)) {
                                    td class=[align(column.1)] data-tone=[tone(cell.tone)] title=[&cell.tip]
                                        rowspan=[(place == 0 && run.len() > 1).then_some(run.len())] {
                                        @match &cell.link {
                                            Some(id) => a href={ "#" (id) } { (cell.text) },
                                            None => (cell.text),
                                        }
                                    }
                                }
                            } } }
                        }
                    }
                }
            }
        }
    }

    /// A fragment for `\input`.
    pub fn latex(&self, name: &str) -> String {
        let prose = self.columns.iter().filter(|column| column.1 == Align::Prose).count().max(1);
        let prose_width = (0.88 - 0.105 * (self.columns.len() - prose) as f64).max(0.2) / prose as f64;
        let specify = |column: &(String, Align)| match column.1 {
            Align::Left => "l".to_owned(),
            Align::Prose => format!(r">{{\raggedright\arraybackslash}}p{{{prose_width:.2}\linewidth}}"),
            Align::Centre => "c".to_owned(),
            Align::Right => "r".to_owned(),
        };
        let specification: String = self.columns.iter().map(specify).collect();
        let line = |cells: Vec<String>| format!("{} \\\\\n", cells.join(" & "));
        let headings = self.columns.iter().map(|(heading, align)| stacked(heading, *align)).collect();
        let head = format!("\\toprule\n{}\\midrule\n", line(headings));
        let cell = |cell: &Cell| match cell.tone {
            Tone::Strong => format!(r"\textbf{{{}}}", escape(&cell.text)),
            Tone::Warning => format!(r"\textit{{{}}}", escape(&cell.text)),
            Tone::Plain | Tone::Faint => escape(&cell.text),
        };
        let body: String = self.rows.iter().map(|row| line(row.iter().map(cell).collect())).collect();
        let caption = escape(format!("{}. {}", self.title, self.caption).trim_end());
        let caption = format!(r"\caption[{{{}}}]{{{caption}}}\label{{tab:{name}}}", escape(&self.title));
        let style = r"\footnotesize\setlength{\tabcolsep}{3pt}";
        let table = if self.rows.len() > LONG {
            format!(
                "\\begingroup{style}\n\\begin{{longtable}}{{{specification}}}\n{caption} \\\\\n\
                 {head}\\endfirsthead\n{head}\\endhead\n{body}\\bottomrule\n\\end{{longtable}}\n\\endgroup\n"
            )
        } else {
            format!(
                "\\begin{{table}}[htbp]\n\\centering{style}\n{caption}\n\\begin{{tabular}}{{{specification}}}\n\
                 {head}{body}\\bottomrule\n\\end{{tabular}}\n\\end{{table}}\n"
            )
        };
        format!("% Needs \\usepackage{{amssymb,array,booktabs,longtable}}\n{table}")
    }
}

/// Breaks a long heading into two lines, so that it is not what makes its column wide.
fn stacked(heading: &str, align: Align) -> String {
    let spaces = heading.match_indices(' ').map(|(index, _)| index);
    match spaces.min_by_key(|index| index.abs_diff(heading.len() / 2)) {
        Some(index) if heading.len() > 9 && align != Align::Prose => {
            format!(r"\shortstack{{{}\\{}}}", escape(&heading[..index]), escape(&heading[index + 1..]))
        }
        _ => escape(heading),
    }
}

/// Text that LaTeX prints as it is.
fn escape(text: &str) -> String {
    let mut escaped = String::with_capacity(text.len());
    let mut previous = ' ';
    for letter in text.chars() {
        match letter {
            '#' | '$' | '%' | '&' | '_' | '{' | '}' => escaped.extend(['\\', letter]),
            // At the start of a row these would be read as options of the `\\` before them.
            '[' | ']' | '*' => escaped.extend(['{', letter, '}']),
            // Two in a row would join into a dash or a quotation mark.
            '-' | '\'' | ',' if previous == letter => escaped.extend(['{', '}', letter]),
            _ if letter.is_control() => escaped.push(' '),
            _ => match command(letter) {
                Some(command) => escaped.push_str(command),
                None => escaped.push(letter),
            },
        }
        previous = letter;
    }
    escaped
}

fn command(letter: char) -> Option<&'static str> {
    Some(match letter {
        '\\' => r"\textbackslash{}",
        '^' => r"\textasciicircum{}",
        '~' => r"\textasciitilde{}",
        '<' => r"\textless{}",
        '>' => r"\textgreater{}",
        '|' => r"\textbar{}",
        '`' => r"\textasciigrave{}",
        '"' => r"\texttt{\char34}",
        '−' => "$-$",
        '–' => "--",
        '²' => "$^2$",
        '×' => r"$\times$",
        '≥' => r"$\geq$",
        'μ' => r"$\mu$",
        'τ' => r"$\tau$",
        '●' => r"$\bullet$",
        '○' => r"$\circ$",
        '✓' => r"$\checkmark$",
        '≠' => r"$\neq$",
        _ => return None,
    })
}

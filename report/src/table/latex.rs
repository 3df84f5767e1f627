//! A table as LaTeX.

use super::{Align, Cell, LONG, Table, Tone};

/// The text width to aim for, in ems of the table's type: an A4 page with margins of about 3 cm.
const WIDTH: f64 = 50.0;

impl Table {
    /// The columns of a `tabular`. Those of prose share the width that the others leave.
    fn specification(&self) -> String {
        let ems = |column: usize| {
            let letters = self.rows.iter().filter_map(|row| row.get(column)).map(|cell| cell.text.chars().count());
            0.55 * letters.fold(7, usize::max) as f64
        };
        let (prose, fixed): (Vec<_>, Vec<_>) =
            (0..self.columns.len()).partition(|&column| self.columns[column].1 == Align::Prose);
        let left = WIDTH - fixed.into_iter().map(|column| ems(column) + 0.7).sum::<f64>();
        let share = (left / prose.len().max(1) as f64).max(10.0);
        let specify = |(column, (_, align)): (usize, &(String, Align))| match align {
            Align::Left => "l".to_owned(),
            Align::Prose => format!(r">{{\raggedright\arraybackslash}}p{{{:.1}em}}", share.min(ems(column) + 2.0)),
            Align::Centre => "c".to_owned(),
            Align::Right => "r".to_owned(),
        };
        self.columns.iter().enumerate().map(specify).collect()
    }

    /// A fragment for `\input`.
    pub fn latex(&self, name: &str) -> String {
        let specification = self.specification();
        let line = |cells: Vec<String>| format!("{} \\\\\n", cells.join(" & "));
        let headings = self.columns.iter().map(|(heading, align)| stacked(heading, *align)).collect();
        let head = format!("\\toprule\n{}\\midrule\n", line(headings));
        let cell = |cell: &Cell| match cell.tone {
            Tone::Strong => format!(r"\textbf{{{}}}", escape(&cell.text)),
            Tone::Warning => format!(r"\textit{{{}}}", escape(&cell.text)),
            Tone::Plain | Tone::Faint => escape(&cell.text),
        };
        let run = |rows: &[Vec<Cell>]| {
            // A node's name is spread down its rows, or wrapping it would push them apart.
            let mut parts: Vec<_> = rows[0][0].text.split_inclusive(" + ").collect();
            let rest = parts.split_off(parts.len().min(rows.len() - 1)).concat();
            let firsts = parts.into_iter().chain([&*rest]).chain(std::iter::repeat(""));
            let cells = |(row, first): (&Vec<Cell>, &str)| {
                [escape(first)].into_iter().chain(row[1..].iter().map(cell)).collect()
            };
            rows.iter().zip(firsts).map(cells).map(line).collect::<String>()
        };
        let runs: Vec<_> = self.runs().map(run).collect();
        let body = runs.join(if runs.len() < self.rows.len() { "\\addlinespace\n" } else { "" });
        let caption = escape(format!("{}. {}", self.title, self.caption).trim_end());
        let caption = format!(r"\caption[{{{}}}]{{{caption}}}\label{{tab:{name}}}", escape(&self.title));
        let spacing = r"\setlength{\tabcolsep}{3pt}";
        let table = if self.rows.len() > LONG {
            // A table that breaks across pages cannot be scaled, so it has smaller type.
            format!(
                "\\begingroup\\scriptsize{spacing}\n\\begin{{longtable}}{{{specification}}}\n{caption} \\\\\n\
                 {head}\\endfirsthead\n{head}\\endhead\n{body}\\bottomrule\n\\end{{longtable}}\n\\endgroup\n"
            )
        } else {
            let at_most_a_line = r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}";
            format!(
                "\\begin{{table}}[htbp]\n\\centering\\footnotesize{spacing}\n{caption}\\medskip\n{at_most_a_line}{{%\n\
                 \\begin{{tabular}}{{{specification}}}\n{head}{body}\\bottomrule\n\\end{{tabular}}}}\n\\end{{table}}\n"
            )
        };
        format!("% Needs \\usepackage{{amssymb,array,booktabs,graphicx,longtable}}\n{table}")
    }
}

/// Breaks a long heading into two lines, so that it is not what makes its column wide.
fn stacked(heading: &str, align: Align) -> String {
    let breaks = heading.match_indices([' ', '-']).map(|(index, _)| index + 1);
    match breaks.min_by_key(|index| index.abs_diff(heading.len() / 2 + 2)) {
        Some(index) if heading.len() > 9 && align != Align::Prose => {
            format!(r"\shortstack{{{}\\{}}}", escape(heading[..index].trim_end()), escape(&heading[index..]))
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
        '±' => r"$\pm$",
        '≠' => r"$\neq$",
        _ => return None,
    })
}

//! Delimited text as people save it gives what the clean file does, or says what is unclear.

use coppice_read::limits;

use crate::support::*;

const TARGET: &str = "target = 'churned'";
const INCOME: usize = 1;
const RATIO: usize = 2;
const MEMBER: usize = 4;
const JOINED: usize = 5;

fn clean() -> String {
    std::fs::read_to_string(fixture("customers.csv")).unwrap()
}

fn rewrite(delimiter: &str, field: impl Fn(usize, usize, &str) -> String) -> String {
    let line = |(row, line): (usize, &str)| {
        line.split(',').enumerate().map(|(column, text)| field(row, column, text)).collect::<Vec<_>>().join(delimiter)
            + "\n"
    };
    clean().lines().enumerate().map(line).collect()
}

fn respell(delimiter: &str, columns: &[usize], spell: impl Fn(&str) -> String) -> String {
    rewrite(delimiter, |row, column, text| if row > 0 && columns.contains(&column) { spell(text) } else { text.into() })
}

fn with_first_column(header: &str, value: impl Fn(usize) -> String) -> String {
    rewrite(",", |row, column, text| match (row, column) {
        (0, 0) => format!("{header}{text}"),
        (_, 0) => format!("{},{text}", value(row)),
        _ => text.into(),
    })
}

#[track_caller]
fn assert_clean(bytes: impl AsRef<[u8]>, keys: &str) -> Vec<coppice_study::Notice> {
    let dataset = load(&bytes, keys);
    let start: String = String::from_utf8_lossy(bytes.as_ref()).chars().take(200).collect();
    assert_eq!(essence(&dataset), essence(&load(clean(), TARGET)), "{start}\n{:#?}", dataset.notices);
    dataset.notices
}

#[test]
fn delimiters_quotes_and_padding() {
    for delimiter in [";", "\t", "|", ", ", " ; ", "\t "] {
        assert_clean(clean().replace(',', delimiter), TARGET);
    }
    for delimiter in [",", ", ", " "] {
        assert_clean(rewrite(delimiter, |_, _, text| format!("\"{text}\"")), TARGET);
    }
    assert_clean(rewrite(",", |_, _, text| format!("'{text}'")), TARGET);
    assert_clean(clean().replace(',', ":"), "delimiter = ':'");
    assert_clean(clean().replacen("New York", "New\u{a0}York\u{200b}", 1), TARGET);
    assert_clean(clean().replace('\n', ",\n"), "");
    assert_clean(clean().replace('\n', ",\n").replacen(",\n", "\n", 1), "");
    assert_notice(&assert_clean(clean().replace(',', ";"), ""), &["\";\"", "`delimiter`"]);
}

#[test]
fn decimal_commas_and_thousands() {
    let grouped = |text: &str, separator: &str, mark: &str| {
        let (whole, fraction) = text.split_once('.').unwrap_or((text, ""));
        let (high, low) = whole.split_at(whole.len().saturating_sub(3));
        let whole = if high.is_empty() { low.to_owned() } else { format!("{high}{separator}{low}") };
        if text.is_empty() { whole } else { format!("\"{whole}{mark}{fraction}\"") }
    };
    for (delimiter, separator, mark) in
        [(";", "", ","), (";", ".", ","), (";", "\u{a0}", ","), (",", ",", "."), (",", "'", "."), (",", "", ",")]
    {
        assert_clean(respell(delimiter, &[INCOME, RATIO], |text| grouped(text, separator, mark)), TARGET);
    }
    let notices = assert_clean(respell(";", &[INCOME, RATIO], |text| text.replace('.', ",")), TARGET);
    assert_notice(&notices, &["comma is the decimal mark", "\"income\"", "`decimal`"]);
}

#[test]
fn numbers_as_spreadsheets_show_them() {
    let text = "x;y\n$1,200.50;a\n(3);a\n\u{2212}4;a\n5-;a\n1E3;a\n12,34,567;a\n8 $;a\n-Inf;a\n+.5;a\n";
    assert_eq!(column(&table(text, ""), 0), "1200.5 -3 -4 -5 1000 1234567 8 -inf 0.5");
    assert_eq!(column(&table("x;y\n7%;a\n", ""), 0), "0.07");
}

#[test]
fn an_unclear_number_names_its_setting() {
    let text = "x;y\n12;a\n1.234;b\n";
    assert_refused(text, "", &["line 3", "\"1.234\"", "`decimal`"]);
    assert_eq!(column(&table(text, "decimal = ','"), 0), "12 1234");
    assert_eq!(column(&table(text, "decimal = '.'"), 0), "12 1.234");
    assert_eq!(column(&table("x;z;y\n1.234;0,5;a\n", ""), 0), "1234", "another column settles it");
    assert_refused("x;y\n1.5;a\n2,5;b\n", "", &["line 3", "line 2", "`decimal`"]);
    assert_notice(&table("x,y\n\"1,234\",a\n", "").notices, &["separates thousands"]);
}

#[test]
fn encodings_and_line_endings() {
    let utf16 = |text: String, bytes: fn(u16) -> [u8; 2]| text.encode_utf16().flat_map(bytes).collect::<Vec<u8>>();
    for mark in ["\u{feff}", ""] {
        assert_clean(format!("{mark}{}", clean()), "keep = ['age']");
    }
    for (name, bytes) in [("utf-16le", u16::to_le_bytes as fn(u16) -> [u8; 2]), ("utf-16be", u16::to_be_bytes)] {
        assert_clean(utf16(format!("\u{feff}{}", clean()), bytes), TARGET);
        assert_refused(utf16(clean(), bytes), TARGET, &["`encoding`", name]);
        assert_clean(utf16(clean(), bytes), &format!("encoding = '{name}'"));
    }
    let western = encoding_rs::WINDOWS_1252.encode(&clean()).0.into_owned();
    assert_notice(&assert_clean(&western, TARGET), &["windows-1252", "`encoding`"]);
    assert!(column(&table(&western, ""), 3).contains("São Paulo"));
    assert_refused(&western, "encoding = 'utf-8'", &["not UTF-8"]);
    let japanese = encoding_rs::SHIFT_JIS.encode("x,y\n1,東京\n").0;
    assert_eq!(column(&table(japanese, "encoding = 'shift_jis'"), 1), "\"東京\"");
    for ending in ["\r\n", "\r", "\r\r\n", "\n\n", "\n,,,,,,\n", "\n  \n"] {
        assert_clean(clean().replace('\n', ending), TARGET);
    }
    assert_clean(clean().trim_end(), TARGET);
    assert_clean(clean() + "\u{1a}", TARGET);
}

#[test]
fn rows_around_the_table() {
    for keys in [TARGET, ""] {
        for above in [
            "Customers\n\n",
            "Customers,,,,,,\nExported,2024-01-01,,,,,\n,,,,,,\n",
            "# one, two, three\n",
            "Report, final\n",
        ] {
            assert_notice(&assert_clean(format!("{above}{}", clean()), keys), &["title", "`skip_rows`"]);
        }
        assert_clean(format!("sep=;\n{}", clean().replace(',', ";")), keys);
    }
    assert_clean(format!("1,2,3,4,5,6,7\n\"odd\n{}", clean()), "skip_rows = 2");
    assert_refused(clean() + "Total: 80\n", "", &["line 82", "`skip_footer`"]);
    assert_clean(clean() + "Total: 80\n\n", "skip_footer = 1");
    let header = clean().lines().next().unwrap().to_owned();
    assert_notice(&assert_clean(format!("{}{header}\n", clean()), ""), &["1 repeat of the header"]);
}

#[test]
fn a_missing_header() {
    let body = clean().split_once('\n').unwrap().1.to_owned();
    assert_notice(&assert_clean(&body, ""), &["line 1 is data", "`header`"]);
    assert_clean(&body, "target = 6");
    assert_clean(format!("0,1,2,3,4,5,6\n{body}"), "");
    assert_eq!(table(&body, "header = true").rows, 79);
    let words = |header: &str| csv(header, 40, |row| format!("{},{}", ["u", "v", "w"][row % 3], ["a", "b"][row % 2]));
    assert_eq!((table(words("u,a"), "").rows, table(words("x,y"), "").rows), (41, 40));
    let years = csv("2019,2020,label", 40, |row| format!("{},{},{}", row % 7, row % 5, ["a", "b"][row % 2]));
    assert_refused(&years, "", &["line 1", "`header`"]);
    assert_eq!(features(&load(&years, "target = 'label'")), ["2019", "2020"]);
}

#[test]
fn row_names_and_indices() {
    assert_notice(&assert_clean(with_first_column("", |row| format!("\"r{row}\"")), TARGET), &["dropped", "row names"]);
    assert_clean(with_first_column(",", |row| (row - 1).to_string()), TARGET);
    assert_clean(with_first_column("\"\",", |row| (row * 37 % 101).to_string()), "");
    assert_clean(with_first_column(",Unnamed: 0,", |row| format!("{row},{}", row * 2)), TARGET);
    assert_clean(with_first_column("n,", |row| row.to_string()), TARGET);
    assert_eq!(features(&load(with_first_column("n,", |row| row.to_string()), "keep = ['n']"))[0], "n");
    assert_refused("a,y\n1,2,p\n1,3,q\n", "", &["line 1", "2 names", "3 values"]);
}

#[test]
fn a_class_named_as_its_column_is_not_a_header() {
    let text = csv(",length,spam", 30, |row| format!("{row},{},{}", row % 7, ["spam", "ham"][row % 2]));
    let dataset = load(text, "target = 'spam'");
    assert_eq!((dataset.profile.rows, features(&dataset)), (30, vec!["length"]));
}

#[test]
fn odd_column_names() {
    let odd = clean().replacen("age,income,ratio,city,member,joined", "a,a,,\"x,\"\"y\"\"\n[z]\", a.1 ,=1+1", 1);
    assert_clean(&odd, "target = ' CHURNED'");
    assert_eq!(features(&load(&odd, "")), ["a", "a.2", "Unnamed: 2", "x,\"y\"\n[z]", "a.1", "=1+1"]);
    assert_refused(clean(), "target = 'churn'", &["`target`", "did you mean \"churned\""]);
    assert_refused("Ab,aB,y\n1,2,p\n", "drop = 'ab'", &["`drop`", "letter case"]);
}

#[test]
fn spellings_of_missing_and_of_booleans() {
    for gap in ["NA", "?", "N/A", "NaN", "nan", "null", "NULL", "#N/A", "\\N", " ", "-", "."] {
        assert_clean(respell(",", &[RATIO], |text| if text.is_empty() { gap } else { text }.into()), TARGET);
    }
    assert_clean(
        respell(",", &[RATIO], |text| if text.is_empty() { "-999.0" } else { text }.into()),
        "missing = [-999]",
    );
    let regions = "x,y\nNA,a\nNone,a\nnone,b\n-,b\n";
    assert_eq!(column(&table(regions, ""), 0), r#"? "None" "none" "-""#);
    assert_eq!(column(&table(regions, "not_missing = ['NA']"), 0), r#""NA" "None" "none" "-""#);
    let flags = |yes: &str, no: &str| respell(",", &[MEMBER], |text| if text == "True" { yes } else { no }.into());
    for (yes, no) in [("TRUE", "false"), ("WAHR", "FALSCH")] {
        assert_clean(flags(yes, no), TARGET);
    }
    for (yes, no) in [("Yes", "no"), ("T", "F"), ("1", "0")] {
        assert_clean(flags(yes, no), "boolean = ['member']");
    }
    assert_refused(flags("yes", "maybe"), "boolean = ['member']", &["line", "\"maybe\""]);
}

#[test]
fn spellings_of_dates() {
    let months = ["Jan", "February", "MAR", "Apr", "May", "Jun", "Jul", "Aug", "Sept", "Oct", "Nov", "Dec"];
    let patterns = [
        "Y/M/D",
        "D/M/Y",
        "M/D/Y",
        "D.M.Y",
        "D-N-Y",
        "\"N D, Y\"",
        "Y-M-D 00:00",
        "Y-M-Dt02:00:00.000+02:00",
        "M/D/Y 12:00 am",
    ];
    for pattern in patterns {
        let spell = |date: &str| {
            let part = |letter| match letter {
                'Y' => date[..4].to_owned(),
                'M' => date[5..7].to_owned(),
                'D' => date[8..].to_owned(),
                'N' => months[date[5..7].parse::<usize>().unwrap() - 1].to_owned(),
                't' => "T".to_owned(),
                other => other.to_string(),
            };
            pattern.chars().map(part).collect()
        };
        assert_clean(respell(",", &[JOINED], spell), TARGET);
    }
    let unclear = "when,y\n01/02/1970,a\n01/01/1970,b\n";
    assert_refused(unclear, "", &["line 2", "\"01/02/1970\"", "`date_order`"]);
    assert_eq!(column(&table(unclear, "date_order = 'mdy'"), 0), "86400 0");
    assert_eq!(column(&table(unclear, "date_order = 'dmy'"), 0), "2678400 0");
    assert_eq!(column(&table("t,y\n1:30 PM,a\n00:00:01.5,b\n", ""), 0), "48600 1.5");
    assert_eq!(column(&table("v,y\n1.2.10,a\n2:3:1,b\n", ""), 0), r#""1.2.10" "2:3:1""#);
}

#[test]
fn broken_rows_are_refused_with_their_line() {
    for ending in ["\n", "\r\n", "\r"] {
        let broken = |row: &str| ["x,z,y", "1,\"two", "lines\",a", "", "2,b,b", row, "3,c,a", "4,c,a", ""].join(ending);
        assert_refused(broken("5,a"), "", &["line 6", "2 values", "3 columns"]);
        assert_refused(broken("5,a,b,c"), "", &["line 6", "4 values", "quotes"]);
        assert_refused(broken("5,a,\"b"), "", &["line 6", "never closed"]);
        assert_refused(broken("5,\"a\"b,b"), "", &["line 6", "closing quote"]);
    }
    assert_refused("", "", &["no rows"]);
    assert_refused("x,y\n", "", &["no rows of data"]);
    assert_refused("y\na\nb\na\n", "header = true", &["one column", "`delimiter`"]);
}

#[test]
fn limits_refuse_before_memory_is_spent() {
    assert_refused(gzip(vec![b'x'; limits::LINE_BYTES + 1]), "", &["line 1", "16 MiB"]);
    assert_refused("a,".repeat(limits::COLUMNS + 1), "", &["200000 columns"]);
    let header: String = (0..50_000).map(|index| format!("@attribute a{index} real\n")).collect();
    assert_refused(format!("{header}@data\n{}", "{}\n".repeat(40_001)), "", &["2000000000 cells"]);
}

//! ARFF is read as the format defines, or refused with its line.

use crate::support::*;

const HEADER: &str = "@relation r\n@attribute n numeric\n@attribute c {a,'b c'}\n@data\n";

#[test]
fn quotes_escapes_comments_and_keyword_case() {
    let table = table(
        r#"% about
@ReLaTiOn 'a b'
@ATTRIBUTE "the n"	REAL % why
@attribute 'it\'s'{ plain, "?", 'a,b', '50\% \\ \u00e9\t\101', NA , ''}
@attribute i integer [0,9]
@DATA
1.5, plain, 1 % first

 % between
?	'?'	2
'-2e1',"a,b",?
0 , '50% \\ é\tA',4
1,?,5
2,NA,6
3,'',7
"#,
        "",
    );
    assert_eq!(table.names().collect::<Vec<_>>(), ["the n", "it's", "i"]);
    assert_eq!(column(&table, 0), "1.5 ? -20 0 1 2 3");
    assert_eq!(column(&table, 1), r#""plain" "?" "a,b" "50% \\ é\tA" ? "NA" """#);
}

#[test]
fn a_value_left_out_of_a_sparse_row_is_zero_or_the_first_level() {
    let table = table(format!("{HEADER}{{}}\n{{1 'b c', 0 2}}\n{{0 ?,1 ?}}\n3,a\n"), "");
    assert_eq!([column(&table, 0), column(&table, 1)], ["0 2 ? 3", r#""a" "b c" ? "a""#]);
    assert_eq!(table.notices, []);
}

#[test]
fn a_bare_value_may_hold_spaces_where_commas_part_the_list() {
    let header = "@attribute cause {Blood,Ill Defined}\n@attribute side {left right}\n@data\n";
    let table = table(format!("{header}Ill Defined,left\nBlood right\n{{0 Ill Defined}}\n"), "");
    assert_eq!(column(&table, 0), r#""Ill Defined" "Blood" "Ill Defined""#);
    assert_eq!(column(&table, 1), r#""left" "right" "left""#);
}

#[test]
fn dates_follow_their_format() {
    for (format, value, seconds) in [
        ("", "1970-01-02T00:00:01", "86401"),
        ("yyyy", "1971", "31536000"),
        ("yyyyMMdd", "19700201", "2678400"),
        ("'dd/MM/yy HH:mm Z'", "'02/01/70 01:00 +0100'", "86400"),
        ("\"EEE, MMM d yyyy 'at' h:mm:ss.SSS a\"", "'Thu, Jan 1 1970 at 1:00:00.250 PM'", "46800.25"),
    ] {
        assert_eq!(
            column(&table(format!("@attribute d date {format}\n@data\n{value}\n?\n"), ""), 0),
            format!("{seconds} ?")
        );
    }
    assert_refused("@attribute d date yyyy-MM-dd\n@data\n2023-02-29\n", "", &["line 3", "not a date"]);
    assert_refused("@attribute d date yyyy-ww\n@data\n", "", &["line 1", "letter w"]);
}

#[test]
fn strings_are_judged_as_text_is_and_relations_are_dropped() {
    let text = "@attribute s string\n@attribute bag relational\n@attribute x real\n@end bag\n@attribute n real\n\
                @attribute y string\n@data\nu,'1\\n2',5,p\nv,'3',6,q\n";
    let dataset = load(text, "");
    assert_eq!(features(&dataset), ["s", "n"]);
    assert_notice(&dataset.notices, &["dropped \"bag\"", "free text"]);
    let numbers = "@attribute s string\n@data\n'1.5'\nNA\n' 2'\n";
    assert_eq!(column(&table(numbers, ""), 0), "1.5 ? 2");
    assert_eq!(column(&table(numbers, "categorical = ['s']"), 0), r#""1.5" "NA" " 2""#);
}

#[test]
fn a_bad_file_is_refused_with_its_line() {
    for (row, cause) in [
        ("1", "1 value"),
        ("1,a,2", "more values"),
        ("1,A", "declared values"),
        ("one,a", "not a number"),
        (",a", "? if it is missing"),
        ("1,'b c", "not closed"),
        ("{2 a}", "0 to 1"),
        ("{0 1, 0 2}", "twice"),
        ("{0 1", "an index or }"),
        ("1,a,{heavy}", "weight"),
    ] {
        assert_refused(format!("{HEADER}1,a\n{row}\n"), "", &["line 6", cause]);
    }
    assert_refused("@relation r\n@attribute a real\n@attribute a real\n@data\n", "", &["line 3", "twice"]);
    assert_refused("@relation r\n@attribute a b real\n@data\n", "", &["line 2", "quote a name"]);
    assert_refused("@relation r\n@attribute a real\n", "", &["line 2", "@data"]);
}

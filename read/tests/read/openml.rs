//! The OpenML client against a loopback server. No reply here names any other host.

use coppice_prepare::prepare_study_with;
use coppice_read::DataError;
use coppice_read::openml::{Client, Prefer};
use coppice_study::file::Filter;
use coppice_study::{Column, ColumnKind, Frame, Study, StudyFile, Task};
use md5::{Digest, Md5};
use serde_json::{Value, json};

use crate::server::*;
use crate::support::*;

const SEARCH: &str = "data/list/number_classes/2/number_instances/1000..5000000/number_features/3..1000001/status/active/limit/1000/offset/";
const PAGE: &str = "<!DOCTYPE html><html>OpenML</html>";

fn arff(id: u64, classes: usize, rows: usize) -> String {
    let columns = ["key real", "class {0,1,2}", "x real", "code {5,7}", "z real", "leak real", "note real"];
    let header = columns.map(|column| format!("@attribute {column}\n")).concat();
    let row = |row: usize| {
        format!("{},{},{},{},{},0,0", row * 2, row % classes, row * id as usize % 41, [5, 7, 7][row % 3], row % 7)
    };
    csv(&format!("@relation r\n{header}@data"), rows, row)
}

fn refusal(code: u32) -> Reply {
    reply(412, "", json!({ "error": { "code": code.to_string(), "message": "No" } }).to_string())
}

fn xml_refusal(code: u32) -> Reply {
    reply(412, "", format!("<oml:error>\n<oml:code>{code}</oml:code><oml:message>No</oml:message></oml:error>"))
}

/// Serves a dataset, with `changes` to its description, and gives the description's reply.
fn serve(server: &Server, id: u64, file: &str, changes: Value) -> Reply {
    let mut description = json!({
        "id": id.to_string(), "name": format!("set{id}"), "status": "active", "url": format!("{}/file/{id} a.arff", server.url),
        "md5_checksum": hex::encode(Md5::digest(file)), "default_target_attribute": "class",
        "row_id_attribute": "key", "ignore_attribute": "leak", "error": "a note from processing",
    });
    description.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
    let description = ok(json!({ "data_set_description": description }).to_string());
    let features = json!([
        { "name": "class", "data_type": "nominal", "is_target": "true" },
        { "name": "code", "data_type": "nominal", "nominal_value": ["5", "7"] },
        { "name": "note", "data_type": "numeric", "is_ignore": "true" },
    ]);
    server.on(&format!("data/{id}"), [description.clone()]);
    server.on(&format!("data/features/{id}"), [ok(json!({ "data_features": { "feature": features } }).to_string())]);
    server.on(&format!("/file/{id}%20a.arff"), [ok(file)]);
    description
}

/// A server with the binary dataset 1.
fn usual(changes: Value) -> Server {
    let server = Server::start();
    serve(&server, 1, &arff(1, 2, 60), changes);
    server
}

fn prepare(server: &Server, keys: &str) -> Result<Study, DataError> {
    let file = StudyFile::parse(&format!("name = 't'\n[[datasets]]\n{keys}")).unwrap();
    let folder = server.folder.path();
    prepare_study_with(&server.settings(), &file, folder, &folder.join("spool"), &mut |_| {})
}

fn columns(study: &Study) -> Vec<&str> {
    study.datasets[0].profile.columns.iter().map(|column| column.name.as_str()).collect()
}

fn cached_files(server: &Server) -> Vec<std::path::PathBuf> {
    let all = glob::glob(&format!("{}/*/*", server.settings().cache.display())).unwrap().flatten();
    all.filter(|path| path.extension().is_none_or(|extension| extension != "json")).collect()
}

fn listing(entries: impl IntoIterator<Item = (u64, u64, u64)>) -> Reply {
    let entry = |(id, columns, incomplete): (u64, u64, u64)| {
        let qualities = [
            ("NumberOfInstances", 1000),
            ("NumberOfFeatures", columns),
            ("NumberOfInstancesWithMissingValues", incomplete),
        ];
        json!({ "did": id, "name": "n", "quality": qualities.map(|(name, value)| json!({ "name": name, "value": format!("{value}.0") })) })
    };
    ok(json!({ "data": { "dataset": entries.into_iter().map(entry).collect::<Vec<_>>() } }).to_string())
}

#[test]
fn the_metadata_give_the_target_and_the_unused_columns() {
    let study = prepare(&usual(json!({ "status": "deactivated" })), "openml = 1").unwrap();
    let dataset = &study.datasets[0];
    assert_eq!([&dataset.name, &dataset.source, &dataset.target], ["set1", "openml:1", "class"]);
    assert_eq!(columns(&study), ["x", "code", "z"]);
    assert_notice(&dataset.notices, &["warning: ", "deactivated"]);
    let study = prepare(&usual(json!({ "ignore_attribute": ["x", "gone"] })), "openml = 1\nkeep = ['note']").unwrap();
    assert_eq!(columns(&study), ["code", "z", "leak", "note"]);
    let several = usual(json!({ "default_target_attribute": "class,code" }));
    assert_says(&prepare(&several, "openml = 1").unwrap_err().to_string(), &["several targets", "`target`"]);
    assert_eq!(columns(&prepare(&several, "openml = 1\ntarget = 'code'").unwrap()), ["x", "z"]);
}

#[test]
fn parquet_is_preferred_and_gives_what_arff_does() {
    let expected = prepare(&usual(json!({})), "openml = 1").unwrap().datasets.remove(0);
    let numbers = |value: fn(i64) -> i64| Column::Int((0..60).map(|row| Some(value(row))).collect());
    let columns = [
        ("class", numbers(|row| row % 2)),
        ("x", numbers(|row| row % 41)),
        ("code", numbers(|row| [5, 7, 7][row as usize % 3])),
        ("z", numbers(|row| row % 7)),
    ];
    let parquet =
        coppice_outputs::write_frame(&Frame { columns: columns.map(|(name, cells)| (name.into(), cells)).into() })
            .unwrap();
    for (answer, arff_hits) in [(ok(&parquet), 0), (reply(404, "", ""), 1), (ok(PAGE), 1), (ok(&parquet[..200]), 1)] {
        let server = Server::start();
        serve(&server, 1, &arff(1, 2, 60), json!({ "parquet_url": format!("{}/1.pq", server.url) }));
        server.on("/1.pq", [answer]);
        for _ in 0..2 {
            let dataset = prepare(&server, "openml = 1").unwrap().datasets.remove(0);
            assert_eq!((&dataset.splits, dataset.profile.columns[1].kind), (&expected.splits, ColumnKind::Categorical));
        }
        assert_eq!((server.hits("/1.pq"), server.hits("/file"), cached_files(&server).len()), (1, arff_hits, 1));
    }
}

#[test]
fn a_bad_download_is_tried_again_and_never_cached() {
    let whole = ok(arff(1, 2, 60));
    for (bad, cause) in [
        (ok(arff(2, 2, 60)), "checksum"),
        (whole[..whole.len() - 50].to_vec(), "cut short"),
        (ok(PAGE), "web page"),
        (ok("Database connection error"), "Database connection"),
        (reply(503, "", PAGE), "503"),
    ] {
        let server = usual(json!({}));
        server.on("/file/1%20a.arff", [bad.clone()]);
        let error = prepare(&server, "openml = 1").unwrap_err();
        assert_says(&error.to_string(), &["openml:1", cause]);
        assert_eq!((error.is_bad_input(), server.hits("/file"), cached_files(&server).len()), (false, ATTEMPTS, 0));
        server.on("/file/1%20a.arff", [bad, whole.clone()]);
        prepare(&server, "openml = 1").unwrap();
    }
}

#[test]
fn redirects_and_gzip_are_followed_within_reason() {
    let (server, other) = (usual(json!({})), Server::start());
    let moved = |to: &str| reply(302, &format!("location: {to}\r\n"), "");
    server.on("/file/1%20a.arff", [moved("/file/1%20a.arff")]);
    assert_says(&prepare(&server, "openml = 1").unwrap_err().to_string(), &["redirects"]);
    server.on("/file/1%20a.arff", [moved(&format!("{}/elsewhere", other.url))]);
    other.on("/elsewhere", [reply(200, "content-encoding: gzip\r\n", gzip(arff(1, 2, 60)))]);
    prepare(&server, "openml = 1").unwrap();
}

#[test]
fn a_passing_failure_of_the_api_is_tried_again() {
    for bad in [
        xml_refusal(107),
        refusal(107),
        ok(PAGE),
        reply(429, "retry-after: 0\r\n", ""),
        reply(502, "", PAGE),
        Vec::new(),
    ] {
        let server = Server::start();
        let good = serve(&server, 1, &arff(1, 2, 60), json!({}));
        server.on("data/1", [bad.clone()]);
        assert!(!prepare(&server, "openml = 1").unwrap_err().is_bad_input());
        assert_eq!(server.hits("data/1"), ATTEMPTS);
        server.on("data/1", [bad.clone(), bad, good]);
        prepare(&server, "openml = 1").unwrap();
    }
}

#[test]
fn each_lasting_error_fails_at_once_with_its_meaning() {
    let (first_page, search) = (format!("{SEARCH}0"), "openml = 'search'\nlimit = 1");
    let successor = reply(404, "", json!({ "code": 111, "detail": "No" }).to_string());
    let mut cases = vec![
        ("data/1", "openml = 1", xml_refusal(100), "refused the request (error 100", false),
        ("data/1", "openml = 1", refusal(112), "private", true),
        ("data/1", "openml = 1", refusal(113), "lost", false),
        ("/file/1%20a.arff", "openml = 1", reply(403, "", ""), "403", false),
        (&first_page, search, refusal(372), "no binary dataset matches", true),
    ];
    cases.extend([102, 103].map(|code| ("data/1", "openml = 1", xml_refusal(code), "API key", false)));
    cases.extend(
        [refusal(110), refusal(111), successor]
            .map(|answer| ("data/1", "openml = 1", answer, "no dataset with this id", true)),
    );
    cases.extend([370, 371, 373].map(|code| (first_page.as_str(), search, refusal(code), "filter", true)));
    cases.extend([601, 602].map(|code| ("study/7", "suite = 7", refusal(code), "no public suite", true)));
    for (path, keys, answer, meaning, is_bad_input) in cases {
        let server = usual(json!({}));
        server.on(path, [answer]);
        let error = prepare(&server, keys).unwrap_err();
        assert_says(&error.to_string(), &[meaning]);
        assert_eq!((error.is_bad_input(), server.hits(path)), (is_bad_input, 1), "{error}");
    }
}

#[test]
fn without_features_the_description_is_enough() {
    for code in 271..=275 {
        let server = usual(json!({}));
        server.on("data/features/1", [refusal(code)]);
        assert_eq!(columns(&prepare(&server, "openml = 1").unwrap()), ["x", "code", "z", "note"]);
    }
}

#[test]
fn a_suite_skips_other_tasks_and_lost_datasets_also_offline() {
    let server = usual(json!({}));
    server.on("study/99", [ok(json!({ "study": { "data": { "data_id": ["4", "3", "2", "1"] } } }).to_string())]);
    serve(&server, 2, &arff(2, 3, 60), json!({}));
    server.on("data/3", [refusal(112)]);
    serve(&server, 4, "never fetched", json!({}));
    server.on("data/features/4", [ok(r#"{"data_features":{"feature":{"name":"class","data_type":"numeric"}}}"#)]);
    let study = prepare(&server, "suite = 'CC18'").unwrap();
    assert_eq!((study.datasets.len(), study.skipped.len(), server.hits("/file/4")), (1, 3, 0));
    for (skipped, reason) in study.skipped.iter().zip(["its task is multiclass", "private", "its task is regression"]) {
        assert_says(&skipped.reason, &[reason]);
    }
    assert_eq!(prepare(&server, "suite = 99\ntask = 'multiclass'").unwrap().datasets[0].name, "set2");
    server.go_down();
    assert_eq!(prepare(&server, "suite = 'CC18'").unwrap(), study);
}

#[test]
fn the_cache_needs_no_server_and_mends_itself() {
    let server = usual(json!({}));
    let study = prepare(&server, "openml = 1").unwrap();
    std::fs::write(&cached_files(&server)[0], arff(2, 2, 60)).unwrap();
    assert_eq!(prepare(&server, "openml = 1").unwrap(), study);
    server.go_down();
    let before = server.hits("");
    assert_eq!(prepare(&server, "openml = 1").unwrap(), study);
    assert_eq!(server.hits(""), before);
    assert_says(&prepare(&server, "openml = [2, 3, 4]").unwrap_err().to_string(), &["3 datasets", "not in the cache"]);
    assert_eq!(server.hits(""), before + ATTEMPTS, "an outage is waited for once");
}

#[test]
fn a_search_pages_sorts_and_applies_what_the_server_cannot() {
    let server = Server::start();
    server.on(&format!("{SEARCH}0"), [listing((1001..=2000).rev().map(|id| (id, 4, 200)))]);
    server.on(&format!("{SEARCH}1000"), [listing((5..=1002).map(|id| (id, 4, 0)).chain([(3, 3, 0), (4, 4, 201)]))]);
    server.on(&format!("{SEARCH}2000"), [refusal(372)]);
    server.on(&format!("{SEARCH}1999"), [listing([(4, 4, 201)])]);
    let client = Client::new(&server.settings(), Prefer::Server).unwrap();
    let ids = || {
        Vec::from_iter(
            client.search(&Filter::default(), Task::Binary, &mut |_| {}).unwrap().iter().map(|listed| listed.id),
        )
    };
    assert_eq!(ids(), Vec::from_iter(5..=2000));
    server.go_down();
    assert_eq!(ids(), Vec::from_iter(5..=2000));
}

#[test]
fn a_query_that_fails_is_not_taken_for_the_end_of_the_list() {
    let server = Server::start();
    server.on(&format!("{SEARCH}0"), [refusal(372), listing((1..=1000).map(|id| (id, 4, 0)))]);
    server.on(&format!("{SEARCH}1000"), [refusal(372), listing([(1001, 4, 0)])]);
    server.on(&format!("{SEARCH}999"), [refusal(372)]);
    let client = Client::new(&server.settings(), Prefer::Cache).unwrap();
    let count = || client.search(&Filter::default(), Task::Binary, &mut |_| {}).map(|found| found.len());
    assert_eq!(count(), Ok(0));
    assert_says(&count().unwrap_err().message, &["try again"]);
    assert_eq!(count(), Ok(1001));
}

#[test]
fn a_search_takes_datasets_until_its_limit_is_met() {
    let server = usual(json!({}));
    server.on(&format!("{SEARCH}0"), [listing((1..=4).map(|id| (id, 7, 0)))]);
    for id in 2..=4 {
        serve(&server, id, &arff(id, 2, 1000), json!({ "name": "twin" }));
    }
    let keys = format!("openml = 'search'\nlimit = 2\nopenml_url = '{}/api/v1/json/'", server.url);
    let study = prepare(&server, &keys).unwrap();
    assert_eq!(study.datasets.iter().map(|dataset| dataset.name.as_str()).collect::<Vec<_>>(), ["twin", "twin-2"]);
    assert_says(&study.skipped[0].reason, &["60 rows"]);
    assert_eq!(server.hits("data/4"), 0);
}

fn suite_of(server: &Server, ids: &[u64]) {
    server.on("study/7", [ok(json!({ "study": { "data": { "data_id": ids } } }).to_string())]);
}

fn feature_list(features: Value) -> Reply {
    ok(json!({ "data_features": { "feature": features } }).to_string())
}

#[test]
fn string_columns_are_judged_as_text_is() {
    let text = |cell: fn(usize) -> String| Column::Text((0..60).map(|row| Some(cell(row))).collect());
    let cells = vec![
        ("town".into(), text(|row| ["Rio", "Oslo", "Lima"][row % 3].into())),
        ("price".into(), text(|row| format!("{row}.5"))),
        ("remark".into(), text(|row| format!("case {row}"))),
        ("class".into(), text(|row| ["no", "yes"][row % 2].into())),
    ];
    let server = Server::start();
    serve(&server, 1, "never fetched", json!({ "parquet_url": format!("{}/1.pq", server.url) }));
    let declared = Vec::from_iter(cells.iter().map(|(name, _)| json!({ "name": name, "data_type": "string" })));
    server.on("data/features/1", [feature_list(declared.into())]);
    server.on("/1.pq", [ok(coppice_outputs::write_frame(&Frame { columns: cells }).unwrap())]);
    let study = prepare(&server, "openml = 1").unwrap();
    let kinds = Vec::from_iter(study.datasets[0].profile.columns.iter().map(|column| column.kind));
    assert_eq!(columns(&study), ["town", "price", "remark"]);
    assert_eq!(kinds, [ColumnKind::Categorical, ColumnKind::Numeric, ColumnKind::Categorical]);
}

#[test]
fn an_overloaded_server_stops_a_suite_unless_the_dataset_is_excluded() {
    for overloaded in [ok("Database connection error"), reply(404, "", "")] {
        let server = usual(json!({}));
        suite_of(&server, &[1, 2]);
        serve(&server, 2, &arff(2, 2, 60), json!({}));
        server.on("/file/1%20a.arff", [overloaded]);
        assert_says(&prepare(&server, "suite = 7\nlimit = 1").unwrap_err().to_string(), &["openml:1", "exclude = [1]"]);
        assert_eq!((server.hits("/file/1"), server.hits("data/2")), (ATTEMPTS, 0));
        let study = prepare(&server, "suite = 7\nexclude = [1]").unwrap();
        assert_eq!([&study.datasets[0].name, &study.skipped[0].source], ["set2", "openml:1"]);
    }
}

#[test]
fn a_list_of_features_that_never_comes_stops_nothing() {
    let server = usual(json!({}));
    suite_of(&server, &[1, 2]);
    serve(&server, 2, &arff(2, 2, 60), json!({}));
    server.on("data/features/1", [reply(504, "", PAGE)]);
    let study = prepare(&server, "suite = 7").unwrap();
    assert_eq!((study.datasets.len(), columns(&study)), (2, vec!["x", "code", "z", "note"]));
    assert_notice(&study.datasets[0].notices, &["warning: ", "did not list its features"]);
}

#[test]
fn a_class_that_never_occurs_does_not_count() {
    let server = usual(json!({}));
    suite_of(&server, &[1]);
    let class = json!({ "name": "class", "data_type": "nominal", "nominal_value": ["0", "1", "2"] });
    server.on("data/features/1", [feature_list(class)]);
    assert_eq!(prepare(&server, "suite = 7").unwrap().datasets[0].classes, ["0", "1"]);
}

#[test]
fn a_dataset_that_was_not_processed_yet_is_asked_about_again() {
    let server = usual(json!({}));
    server.on("data/features/1", [refusal(273), feature_list(json!({ "name": "note", "is_ignore": "true" }))]);
    assert_eq!(columns(&prepare(&server, "openml = 1").unwrap()), ["x", "code", "z", "note"]);
    assert_eq!(columns(&prepare(&server, "openml = 1").unwrap()), ["x", "code", "z"]);
}

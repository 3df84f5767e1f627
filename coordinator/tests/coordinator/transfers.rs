//! Splits on their way in and out.

use coppice_proto::wire::studies_client::StudiesClient;
use coppice_proto::{Action, CHUNK_BYTES, wire};
use coppice_study::{SplitHash, Study};

use crate::fixture;
use crate::lab::{Lab, drain};

on_both_databases!(
    an_upload_that_was_cut_off_goes_on,
    an_upload_starts_again_if_its_start_was_wrong,
    downloads_share_one_read_and_start_anywhere,
    no_split_is_uploaded_if_one_is_too_large,
    a_delete_keeps_exactly_what_another_study_needs_over_many_pages,
);

/// A study whose split has several chunks, with that split's hash and stored form.
fn large_study(lab: &Lab) -> (Study, SplitHash, Vec<u8>) {
    let mut study = lab.study("s", &[("small", 2), ("large", 1)], 1);
    study.datasets[1].splits = vec![fixture::split(1, 160_000, lab.folder.path())];
    let hash = study.datasets[1].splits[0].hash.clone();
    let stored = std::fs::read(lab.folder.path().join(hash.as_str())).unwrap();
    (study, hash, stored)
}

async fn upload_start(lab: &Lab, hash: &SplitHash, start: &[u8], size: usize) {
    let chunk = wire::UploadChunk { hash: hash.to_string(), data: start.to_vec(), size: size as u64, offset: 0 };
    let mut studies = StudiesClient::new(lab.channel().await);
    let refusal = studies.upload_split(futures_util::stream::iter([chunk])).await.unwrap_err();
    assert_eq!((refusal.code(), lab.count("splits").await), (tonic::Code::Unavailable, 0));
}

async fn fetch(lab: &Lab, hash: &SplitHash, offset: usize) -> Vec<u8> {
    let mut fetched = Vec::new();
    lab.client.fetch_split(hash, offset as u64, &mut fetched).await.unwrap();
    fetched
}

async fn an_upload_that_was_cut_off_goes_on(lab: Lab) {
    let (study, hash, stored) = large_study(&lab);
    upload_start(&lab, &hash, &stored[..70_000], stored.len()).await;
    // Were its start sent again, the split would be refused.
    std::fs::write(lab.folder.path().join(hash.as_str()), [&[0; 70_000][..], &stored[70_000..]].concat()).unwrap();
    lab.submit(&study).await;
    assert!(fetch(&lab, &hash, 0).await == stored);
}

async fn an_upload_starts_again_if_its_start_was_wrong(lab: Lab) {
    let (study, hash, stored) = large_study(&lab);
    upload_start(&lab, &hash, b"other bytes", stored.len()).await;
    lab.submit(&study).await;
    assert!(fetch(&lab, &hash, 0).await == stored);
}

async fn downloads_share_one_read_and_start_anywhere(lab: Lab) {
    let (study, hash, stored) = large_study(&lab);
    lab.submit(&study).await;
    assert!(fetch(&lab, &hash, 0).await == stored);
    lab.sql("DELETE FROM split_chunks").await;
    for offset in [0, 17, CHUNK_BYTES, CHUNK_BYTES + 17, stored.len()] {
        assert!(fetch(&lab, &hash, offset).await == stored[offset..], "from {offset}");
    }
    assert!(fetch(&lab, &hash, usize::MAX).await.is_empty());
}

async fn no_split_is_uploaded_if_one_is_too_large(mut lab: Lab) {
    lab.restart(|config| config.max_split_bytes = 1 << 20).await;
    let refusal = lab.client.submit(&large_study(&lab).0, lab.folder.path(), &Default::default()).await.unwrap_err();
    assert!(refusal.to_string().starts_with("a split of \"large\" takes 3 MiB"), "{refusal}");
    assert_eq!(lab.count("splits").await, 0);
}

async fn a_delete_keeps_exactly_what_another_study_needs_over_many_pages(lab: Lab) {
    let study = |name, rates, counts: i64| {
        fixture::study(name, &[("a", 1)], rates, &Vec::from_iter(101..101 + counts), lab.folder.path())
    };
    lab.submit(&study("wide", 11, 499)).await;
    drain(&lab.worker("w").await).await;
    assert_eq!(lab.submit(&study("narrow", 4, 299)).await.results_new(), 0);
    assert_eq!(lab.client.control("wide", Action::Delete).await.unwrap().results, 12 * 500 - 5 * 300);
    assert_eq!(lab.client.dry_run(&study("narrow", 4, 299)).await.unwrap().results_new(), 0);
}

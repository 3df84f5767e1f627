use coppice_study::{Part, Random, Split, SplitHash, Task};

fn sample() -> Split {
    let part = |labels: Vec<f64>, weights| Part {
        values: vec![1.5, -f64::NAN, f64::INFINITY, 0.0],
        labels,
        weights,
        queries: None,
    };
    let (train, test) = (part(vec![0.0, 1.0], Some(vec![1.0, 2.0])), part(vec![1.0, 0.0], None));
    Split {
        task: Task::Binary,
        classes: 2,
        features: 2,
        categorical: vec![1],
        train,
        valid: None,
        test,
        half_a_rows: 1,
    }
}

fn stored(split: &Split) -> (Vec<u8>, SplitHash) {
    let mut bytes = Vec::new();
    let hash = split.write(&mut bytes).unwrap().hash;
    (bytes, hash)
}

/// Stored results are found by this hash and these draws. A change to either would orphan them.
#[test]
fn the_hash_and_the_random_stream_never_change() {
    let mut order: Vec<u8> = (0..10).collect();
    Random::new(42, "split").shuffle(&mut order);
    insta::assert_snapshot!(format!("{}\n{order:?}", stored(&sample()).1));
}

#[test]
fn a_split_reads_back() {
    let (bytes, hash) = stored(&sample());
    assert_eq!(SplitHash::of_stored(&bytes[..]).unwrap(), hash);
    assert_eq!(format!("{:?}", Split::read(&bytes[..], &hash).unwrap()), format!("{:?}", sample()));
}

#[test]
fn no_damage_goes_unnoticed() {
    let (bytes, hash) = stored(&sample());
    for index in 0..bytes.len() {
        assert!(Split::read(&bytes[..index], &hash).is_err(), "cut at {index}");
        let mut flipped = bytes.clone();
        flipped[index] ^= 0x40;
        // A few bits of a zstd frame do not change what it holds.
        assert!(Split::read(&flipped[..], &hash).ok().is_none_or(|split| stored(&split).1 == hash));
    }
}

#[test]
fn a_split_that_lightgbm_would_misread_is_refused() {
    let mut split = sample();
    split.train.labels[0] = 2.0;
    let (bytes, hash) = stored(&split);
    assert!(Split::read(&bytes[..], &hash).unwrap_err().to_string().contains("label"));
    assert!("../x".parse::<SplitHash>().is_err());
}

#[test]
fn validation_rows_read_back_and_change_the_hash() {
    let (split, mut bytes) = (Split { valid: Some(sample().train), ..sample() }, Vec::new());
    let hash = split.write(&mut bytes).unwrap().hash;
    assert_ne!(hash, stored(&sample()).1);
    assert_eq!(format!("{:?}", Split::read(&bytes[..], &hash).unwrap()), format!("{split:?}"));
}

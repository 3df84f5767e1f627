#![no_main]

use coppice_study::file::FileFormat;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| coppice_fuzz::exercise(bytes, FileFormat::Arff));

#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| _ = samebits_tests::readers::sb(bytes));

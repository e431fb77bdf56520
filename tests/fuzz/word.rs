#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    samebits_tests::readers::word(bytes);
});

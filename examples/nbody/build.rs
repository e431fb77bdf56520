fn main() {
    samebits_build::compile("src/kernels.sb");
}

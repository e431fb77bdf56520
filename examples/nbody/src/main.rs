fn main() {
    println!("{:016x}", nbody::simulate());
}

fn main() {
    // `include_dir!` does not notice a file that was added to the demos.
    println!("cargo::rerun-if-changed=scenes");
}

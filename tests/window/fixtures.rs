//! A test scene and helpers, shared with the headless tests in `src/viewer/tests`.

use std::path::{Path, PathBuf};

/// A red and a green sphere side by side on a blue background, viewed from -y.
pub(crate) const TWO_SPHERES_WORLD: &str = r#"
World.Observer <0 -10 0>  World.LookAt <0 0 0>  World.ViewUp <0 0 1>  World.Eye 40
World.Background (0 0 1)  World.Ambient (1 1 1)
World.Name "red"    World.Surface 1 0 0 1 0 1 1 (1 0 0)  World.Sphere <-2 0 0> 1
World.Name "green"  World.Surface 1 0 0 1 0 1 1 (0 1 0)  World.Sphere <2 0 0> 1
"#;
pub(crate) const RED: [u8; 3] = [255, 0, 0];
pub(crate) const GREEN: [u8; 3] = [0, 255, 0];
pub(crate) const BLUE: [u8; 3] = [0, 0, 255];

/// Writes like many editors do, by renaming a new file over the old one.
pub(crate) fn write_atomically(
    directory: &Path,
    name: &str,
    contents: &(impl AsRef<[u8]> + ?Sized),
) -> PathBuf {
    let (temporary_path, path) = (directory.join("temporary"), directory.join(name));
    std::fs::write(&temporary_path, contents).and_then(|()| std::fs::rename(&temporary_path, &path)).unwrap();
    path
}

/// Returns the fraction of the pixels of `image` that equal `color`.
pub(crate) fn compute_color_fraction(image: &image::RgbaImage, color: [u8; 3]) -> f32 {
    image.pixels().filter(|pixel| pixel.0[..3] == color).count() as f32 / image.pixels().len() as f32
}

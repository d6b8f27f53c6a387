//! Embeds a scene and its view options in a PNG, and restores those options when the PNG is opened.

use std::path::Path;

use serde_json::Value;

use super::ViewOptions;
use crate::formats::world::{EmbeddedScene, EmbeddedView};
use crate::formats::{Diagnostic, LoadedDocument, OutputFile, get_extension};
use crate::frame::Frame;

/// Writes a PNG with an embedded scene. `new` validates the output before rendering starts.
#[derive(Clone, Debug)]
pub(crate) struct EmbeddedSceneWriter {
    embedded_scene: EmbeddedScene,
    output: OutputFile,
    path: Box<Path>,
    /// Set if the embedded scene will not be able to resolve its external files.
    pub warning: Option<Diagnostic>,
}

impl EmbeddedSceneWriter {
    /// Fails if the scene has no World source, or if `path` is not a writable PNG path.
    pub(crate) fn new(loaded: &LoadedDocument, view: &ViewOptions, path: &Path) -> Result<Self, Diagnostic> {
        let source = loaded.source.clone().ok_or_else(|| {
            let hint = "load the model from a .world file with World.Model, and store that scene";
            Diagnostic::error("only a World scene can be stored in an image").with_hint(hint)
        })?;
        if get_extension(path) != "png" {
            return Err(Diagnostic::error(format!(
                "cannot store a scene in {}, expected a .png file",
                path.display()
            )));
        }
        // The heatmap and the transparency mode are cost analysis settings, not part of the view.
        let ViewOptions { heatmap, heatmap_options, transparency, .. } = ViewOptions::default();
        let mut view = ViewOptions { heatmap, heatmap_options, transparency, ..view.clone() };
        let environment = view.setup.environment.take();
        let embedded_scene = EmbeddedScene {
            source,
            view: EmbeddedView { options: view.collect_non_default_fields().into(), environment },
        };
        let warning = (embedded_scene.source.has_external_files
            && !embedded_scene.has_relative_scene_path(path))
        .then(|| {
            Diagnostic::warning(
                "the image is too far from the scene's directory to find its textures and models",
            )
            .with_hint("copy them next to the image, or write the image to the scene's directory")
        });
        Ok(Self {
            embedded_scene,
            output: OutputFile::try_new(path, &loaded.files)?,
            path: path.into(),
            warning,
        })
    }

    pub(crate) fn write(&self, frame: &Frame) -> Result<(), Diagnostic> {
        self.output.write(&self.embedded_scene.encode(frame, &self.path)?)
    }
}

impl ViewOptions {
    /// Returns these options, with each unset option taken from the view embedded in `loaded`.
    pub(crate) fn merge_embedded_view(&self, loaded: &LoadedDocument) -> Result<Self, Diagnostic> {
        let Some(EmbeddedView { options: Value::Object(mut merged), environment }) =
            loaded.embedded_view.clone()
        else {
            return Ok(self.clone());
        };
        if self.ortho.is_some() {
            merged.remove("fov");
        }
        if self.setup.shadow_catcher {
            merged.remove("ground");
        }
        if self.setup.ground {
            merged.remove("shadow_catcher");
            merged.remove("ground_reflection");
        }
        merged.extend(self.collect_non_default_fields());
        let to_diagnostic =
            |cause: String| Diagnostic::error(format!("the embedded view is invalid: {cause}"));
        let mut view = Self::from_json(merged.into()).map_err(to_diagnostic)?;
        view.setup.environment = self.setup.environment.clone().or(environment);
        Ok(view)
    }
}

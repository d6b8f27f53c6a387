//! Embedded scenes: a PNG with the World source files and the view options in one iTXt chunk.

use std::io::Cursor;
use std::path::{Path, PathBuf};

use glam::DVec3;
use png::text_metadata::ITXtChunk;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use serde_json::value::RawValue;

use super::stored_paths::{Redactor, find_relative_directory, is_absolute};
use super::{SceneSource, WorldParser};
use crate::formats::image::{create_png_encoder, select_channels};
use crate::formats::paths::get_last_component;
use crate::formats::{Diagnostic, Diagnostics, Loader, SourceText, demos, limits};
use crate::frame::Frame;
use crate::scene::Scene;

const CHUNK_KEYWORD: &str = "rayscope";
/// Incremented when an older rayscope would misinterpret the record.
const VERSION: u64 = 1;

#[derive(Clone, Debug)]
pub(crate) struct EmbeddedScene {
    pub source: SceneSource,
    pub view: EmbeddedView,
}

#[derive(Clone, Debug)]
pub(crate) struct EmbeddedView {
    /// The serialized `render::ViewOptions`, which this module cannot import. They contain no file paths.
    pub options: Value,
    pub environment: Option<PathBuf>,
}

/// The JSON schema of the chunk.
#[derive(Serialize, Deserialize)]
struct SceneRecord {
    version: u64,
    scene: FileRecord,
    includes: Vec<FileRecord>,
    surfaces: Option<FileRecord>,
    view: Value,
    /// The path of the environment map, relative to the PNG's directory.
    environment: Option<String>,
}

/// Parsed before [`SceneRecord`], because it does not allocate and is valid for every version.
#[derive(Deserialize)]
struct RecordHeader<'a> {
    version: u64,
    #[serde(borrow)]
    view: Option<&'a RawValue>,
}

#[derive(Serialize, Deserialize)]
struct FileRecord {
    /// Relative to the PNG's directory, or a demo's path. Texture and model references in `text` are resolved against it.
    path: String,
    text: String,
}

impl EmbeddedScene {
    /// Returns the contents of the PNG file. File references are made relative to `path`.
    pub(crate) fn encode(&self, frame: &Frame, path: &Path) -> Result<Vec<u8>, Diagnostic> {
        let SceneSource { scene, includes, surfaces, used_surface_spans, has_external_files } = &self.source;
        let surfaces = surfaces.as_ref().filter(|_| !used_surface_spans.is_empty()).map(|surface_text| {
            let used_entries =
                used_surface_spans.iter().flat_map(|&(start, end)| [&surface_text.content[start..end], "\n"]);
            SourceText { path: surface_text.path.clone(), content: used_entries.collect::<String>().into() }
        });
        let redactor = Redactor::new(includes.iter().chain(&surfaces).chain([scene]));
        // The location of the scene is stored only to find its textures and models.
        let referrer = if *has_external_files { path } else { &scene.path };
        let to_file_record = |text: &SourceText| FileRecord {
            path: if *has_external_files && demos::is_built_in(&text.path) {
                text.path.to_string_lossy().replace('\\', "/")
            } else {
                redactor.format_path(&text.path, referrer)
            },
            text: redactor.redact_text(text),
        };
        let record = SceneRecord {
            version: VERSION,
            scene: to_file_record(scene),
            includes: includes.iter().map(to_file_record).collect(),
            surfaces: surfaces.as_ref().map(to_file_record),
            view: self.view.options.clone(),
            environment: self
                .view
                .environment
                .as_ref()
                .map(|environment_path| redactor.format_path(environment_path, path)),
        };
        let build_encode_error = |cause: &dyn ToString| Diagnostic::error(cause.to_string()).with_file(path);
        let record = serde_json::to_string(&record).map_err(|cause| build_encode_error(&cause))?;
        limits::EMBEDDED_SCENE_BYTES.check(record.len())?;
        write_png(frame, record).map_err(|cause| build_encode_error(&cause))
    }

    /// Returns `None` if `bytes` is not a PNG or has no scene chunk.
    pub(crate) fn decode(bytes: &[u8], path: &Path) -> Result<Option<Self>, Diagnostic> {
        let Some(mut chunk) = find_chunk(bytes) else { return Ok(None) };
        let build_corruption_error = |cause: &dyn ToString| {
            Diagnostic::error(format!("the embedded scene is corrupt: {}", cause.to_string())).with_file(path)
        };
        let max_bytes = limits::EMBEDDED_SCENE_BYTES.max;
        chunk.decompress_text_with_limit(max_bytes as usize).map_err(|cause| {
            build_corruption_error(&cause)
                .with_hint(format!("the limit is {max_bytes} {}", limits::EMBEDDED_SCENE_BYTES.description))
        })?;
        let json = chunk.get_text().map_err(|cause| build_corruption_error(&cause))?;
        let RecordHeader { version, view } =
            serde_json::from_str(&json).map_err(|cause| build_corruption_error(&cause))?;
        if version > VERSION {
            let error = Diagnostic::error(format!(
                "the embedded scene's format version is {version}, expected at most {VERSION}"
            ));
            return Err(error.with_file(path).with_hint("open it with a newer rayscope release"));
        }
        let view_byte_count = view.map_or(0, |view| view.get().len());
        limits::EMBEDDED_VIEW_BYTES.check(view_byte_count).map_err(|error| error.with_file(path))?;
        let record: SceneRecord =
            serde_json::from_str(&json).map_err(|cause| build_corruption_error(&cause))?;
        let resolve_path = |relative_path: String| {
            if demos::is_built_in(relative_path.as_ref()) {
                return relative_path.into();
            }
            path.with_file_name(if is_absolute(&relative_path) {
                get_last_component(&relative_path)
            } else {
                &relative_path
            })
        };
        let to_source_text =
            |file: FileRecord| SourceText { path: resolve_path(file.path), content: file.text.into() };
        let source = SceneSource {
            includes: record.includes.into_iter().map(to_source_text).collect(),
            surfaces: record.surfaces.map(to_source_text),
            ..SceneSource::new(to_source_text(record.scene))
        };
        Ok(Some(Self {
            source,
            view: EmbeddedView { options: record.view, environment: record.environment.map(resolve_path) },
        }))
    }

    /// Whether a PNG at `path` can store a relative path to the scene's directory, which is needed to resolve
    /// textures and models.
    pub(crate) fn has_relative_scene_path(&self, path: &Path) -> bool {
        demos::is_built_in(&self.source.scene.path)
            || find_relative_directory(&self.source.scene.path, path).is_some()
    }

    pub(in crate::formats) fn read_scene(
        mut self,
        loader: &mut Loader,
        path: &Path,
    ) -> Result<Scene, Diagnostics> {
        self.unmask_paths(loader, path);
        if let Some(missing_path) =
            self.view.environment.take_if(|environment_path| !environment_path.is_file())
        {
            let warning = format!("cannot find the environment map {}", missing_path.display());
            loader.warn(Diagnostic::warning(warning).with_hint("pass its path with --environment"));
        }
        loader.embedded_view = Some(self.view);
        let world = WorldParser::new(loader, self.source.scene.clone(), DVec3::ZERO);
        WorldParser { container_path: Some(path.to_owned()), embedded_source: Some(self.source), ..world }
            .parse_scene()
    }

    /// Restores the directory names that [`Redactor`] masked, if those directories still exist.
    fn unmask_paths(&mut self, loader: &mut Loader, container_path: &Path) {
        let base_directory = container_path.parent().unwrap_or(Path::new(""));
        let SceneSource { scene, includes, surfaces, .. } = &mut self.source;
        let source_paths = includes.iter_mut().chain(surfaces).chain([scene]).map(|text| &mut text.path);
        for path in source_paths.chain(&mut self.view.environment) {
            let masked_directory = path.parent().and_then(|parent| parent.strip_prefix(base_directory).ok());
            let directory = masked_directory
                .and_then(|masked| loader.directory_index.resolve_path(base_directory, masked));
            if let Some((directory, name)) = directory.zip(path.file_name()) {
                *path = directory.join(name);
            }
        }
    }
}

fn write_png(frame: &Frame, record: String) -> Result<Vec<u8>, png::EncodingError> {
    let mut bytes = Vec::new();
    let mut writer = create_png_encoder(frame, &mut bytes).write_header()?;
    let mut chunk = ITXtChunk::new(CHUNK_KEYWORD, record);
    chunk.compressed = true;
    writer.write_text_chunk(&chunk)?;
    writer.write_image_data(&select_channels(&frame.picture, frame.has_alpha))?;
    writer.finish()?;
    Ok(bytes)
}

fn find_chunk(bytes: &[u8]) -> Option<ITXtChunk> {
    let mut reader = png::Decoder::new(Cursor::new(bytes)).read_info().ok()?;
    let find_scene_chunk =
        |info: &png::Info| info.utf8_text.iter().find(|chunk| chunk.keyword == CHUNK_KEYWORD).cloned();
    // Programs that rewrite a PNG may move its text chunks after the image data.
    find_scene_chunk(reader.info())
        .or_else(|| reader.finish().ok().and_then(|()| find_scene_chunk(reader.info())))
}

//! A host copy of egui's textures. egui sends each change once, but a new device needs all of them again.

use std::collections::HashMap;
use std::sync::Arc;

use egui::epaint::ImageDelta;
use egui::{ImageData, TextureId, TexturesDelta};

#[derive(Default)]
pub(crate) struct TextureMirror {
    images: HashMap<TextureId, ImageDelta>,
    /// The changes not yet applied to the device, in order. `None` frees the texture.
    pending_changes: Vec<(TextureId, Option<ImageDelta>)>,
    /// Freed by the latest update, whose shapes may still use them.
    deferred_frees: Vec<TextureId>,
}

impl TextureMirror {
    pub(crate) fn record_changes(&mut self, changes: &mut TexturesDelta) {
        for id in std::mem::replace(&mut self.deferred_frees, changes.free.drain().collect()) {
            self.images.remove(&id);
            self.pending_changes.push((id, None));
        }
        for (id, deltas) in changes.set.drain() {
            for delta in deltas {
                match (delta.pos, self.images.get_mut(&id)) {
                    (Some(origin), Some(full_image)) => {
                        copy_region(&mut full_image.image, origin, &delta.image)
                    }
                    _ => _ = self.images.insert(id, delta.clone()),
                }
                self.pending_changes.push((id, Some(delta)));
            }
        }
    }

    pub(crate) fn queue_full_upload(&mut self) {
        self.pending_changes =
            self.images.iter().map(|(&id, full_image)| (id, Some(full_image.clone()))).collect();
    }

    pub(crate) fn has_pending_changes(&self) -> bool {
        !self.pending_changes.is_empty()
    }

    pub(crate) fn take_pending_changes(&mut self) -> Vec<(TextureId, Option<ImageDelta>)> {
        std::mem::take(&mut self.pending_changes)
    }
}

fn copy_region(
    ImageData::Color(full_image): &mut ImageData,
    [x, y]: [usize; 2],
    ImageData::Color(region): &ImageData,
) {
    let full_image = Arc::make_mut(full_image);
    let width = full_image.width();
    let rows = full_image.pixels_mut().chunks_mut(width).skip(y);
    for (row, source_row) in rows.zip(region.pixels().chunks(region.width().max(1))) {
        row[x..x + source_row.len()].copy_from_slice(source_row);
    }
}

//! OpenEXR files with one channel besides alpha, such as luminance. The `image` crate requires R, G and B.

use std::io::Cursor;

use exr::prelude::{MetaData, ReadChannels, ReadLayers, ReadSpecificChannel, Text, Vec2};
use image::error::DecodingError;
use image::{ColorType, ImageDecoder, ImageError, ImageFormat, ImageResult};

pub(super) struct GrayExrDecoder<'a> {
    bytes: &'a [u8],
    channel_name: Text,
    size: Vec2<usize>,
}

impl<'a> GrayExrDecoder<'a> {
    /// `None` if `bytes` is any other kind of file.
    pub(super) fn new(bytes: &'a [u8]) -> Option<Self> {
        let metadata = MetaData::read_from_buffered(bytes, false).ok()?;
        let [header] = &metadata.headers[..] else { return None };
        let mut names =
            header.channels.list.iter().map(|channel| &channel.name).filter(|name| **name != *"A");
        let channel_name = names.next()?.clone();
        names.next().is_none().then_some(Self { bytes, channel_name, size: header.layer_size })
    }
}

impl ImageDecoder for GrayExrDecoder<'_> {
    fn dimensions(&self) -> (u32, u32) {
        (self.size.width() as u32, self.size.height() as u32)
    }

    fn color_type(&self) -> ColorType {
        ColorType::Rgba32F
    }

    fn read_image(self, buffer: &mut [u8]) -> ImageResult<()> {
        let width = self.size.width();
        let image = exr::prelude::read()
            .no_deep_data()
            .largest_resolution_level()
            .specific_channels()
            .required(self.channel_name)
            .optional("A", 1.0)
            .collect_pixels(
                |size, _| vec![[0.0; 2]; size.area()],
                move |pixels: &mut Vec<[f32; 2]>, position: Vec2<usize>, (gray, alpha): (f32, f32)| {
                    pixels[position.y() * width + position.x()] = [gray, alpha];
                },
            )
            .first_valid_layer()
            .all_attributes()
            .from_buffered(Cursor::new(self.bytes))
            .map_err(|cause| ImageError::Decoding(DecodingError::new(ImageFormat::OpenExr.into(), cause)))?;
        for (bytes, [gray, alpha]) in
            buffer.as_chunks_mut().0.iter_mut().zip(image.layer_data.channel_data.pixels)
        {
            *bytes = bytemuck::cast::<[f32; 4], [u8; 16]>([gray, gray, gray, alpha]);
        }
        Ok(())
    }

    fn read_image_boxed(self: Box<Self>, buffer: &mut [u8]) -> ImageResult<()> {
        (*self).read_image(buffer)
    }
}

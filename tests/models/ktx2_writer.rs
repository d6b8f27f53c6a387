//! Writes KTX2 files with UASTC data.

/// Returns a file with one mip level and no supercompression. `blocks` has 4x4 texels each, in row-major order.
pub fn encode_ktx2([width, height]: [u32; 2], blocks: &[u128]) -> Vec<u8> {
    const DESCRIPTOR_OFFSET: u32 = 104;
    const DATA_OFFSET: u32 = 160;
    let byte_length = 16 * blocks.len() as u32;
    let header = [0, 1, width, height, 0, 0, 1, 1, 0];
    let index = [DESCRIPTOR_OFFSET, 44, 0, 0, 0, 0, 0, 0];
    let level = [DATA_OFFSET, 0, byte_length, 0, byte_length, 0];
    // The color model is UASTC (166), the transfer function sRGB (2), and the one sample RGBA (3).
    let descriptor =
        [44, 0, 40 << 16 | 2, 2 << 16 | 1 << 8 | 166, 3 << 8 | 3, 16, 0, 3 << 24 | 127 << 16, 0, 0, u32::MAX];
    let mut bytes = b"\xabKTX 20\xbb\r\n\x1a\n".to_vec();
    bytes.extend([&header[..], &index, &level, &descriptor].concat().into_iter().flat_map(u32::to_le_bytes));
    bytes.resize(DATA_OFFSET as usize, 0);
    bytes.extend(blocks.iter().flat_map(|block| block.to_le_bytes()));
    bytes
}

//! MD5 over `fast-md5`'s compression function. That crate's own hasher can't be copied.

use super::algorithm::Engine;
use alloc::boxed::Box;
use sha2::digest::{block_buffer::EagerBuffer, consts::U64};

#[derive(Clone)]
pub struct Md5 {
    state: [u32; 4],
    pending: EagerBuffer<U64>,
    length: u64,
}

impl Default for Md5 {
    fn default() -> Md5 {
        Md5 { state: [0x6745_2301, 0xEFCD_AB89, 0x98BA_DCFE, 0x1032_5476], pending: Default::default(), length: 0 }
    }
}

impl Engine for Md5 {
    fn update(&mut self, data: &[u8]) {
        self.length = self.length.wrapping_add(data.len() as u64);
        self.pending.digest_blocks(data, |blocks| {
            blocks.iter().for_each(|block| fast_md5::transform(&mut self.state, &block.0));
        });
    }

    fn duplicate(&self) -> Box<dyn Engine> {
        Box::new(self.clone())
    }

    fn finish_after(&self, data: &[u8], out: &mut [u8]) {
        let mut last = self.clone();
        last.update(data);
        let bits = last.length.wrapping_mul(8);
        last.pending.len64_padding_le(bits, |block| fast_md5::transform(&mut last.state, &block.0));
        out.copy_from_slice(last.state.map(u32::to_le_bytes).as_flattened());
    }
}

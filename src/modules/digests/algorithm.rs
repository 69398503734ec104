//! The digest algorithms behind one interface, and HMAC and PBKDF2 on top of it.

use alloc::{boxed::Box, vec::Vec};
use sha2::digest::{Digest, ExtendableOutput, Update};

/// The longest digest of a fixed size.
pub const MAX_DIGEST: usize = 64;

pub trait Engine {
    fn update(&mut self, data: &[u8]);
    fn duplicate(&self) -> Box<dyn Engine>;
    /// Writes the digest that there would be if this data came last.
    fn finish_after(&self, data: &[u8], out: &mut [u8]);
}

macro_rules! engines {
    ($($($kind:ty),+ => |$this:ident, $out:ident| $finish:expr, $update:expr;)*) => {$($(
        impl Engine for $kind {
            fn update(&mut self, data: &[u8]) {
                ($update)(self, data);
            }

            fn duplicate(&self) -> Box<dyn Engine> {
                Box::new(self.clone())
            }

            fn finish_after(&self, data: &[u8], $out: &mut [u8]) {
                let mut $this = self.clone();
                Engine::update(&mut $this, data);
                $finish
            }
        }
    )+)*};
}

engines! {
    sha1::Sha1, sha2::Sha224, sha2::Sha256, sha2::Sha384, sha2::Sha512, sha2::Sha512_224, sha2::Sha512_256,
    sha3::Sha3_224, sha3::Sha3_256, sha3::Sha3_384, sha3::Sha3_512 => |this, out| out.copy_from_slice(&this.finalize()), Update::update;
    shake::Shake128, shake::Shake256 => |this, out| this.finalize_xof_into(out), Update::update;
    blake2b_simd::State, blake2s_simd::State => |this, out| out.copy_from_slice(this.finalize().as_bytes()), Self::update;
}

#[derive(Clone, Copy)]
pub struct Algorithm {
    pub name: &'static str,
    /// Zero if the caller chooses.
    pub digest_size: usize,
    pub block_size: usize,
    pub start: fn() -> Box<dyn Engine>,
}

const fn algorithm<T: Engine + Default + 'static>(
    name: &'static str,
    digest_size: usize,
    block_size: usize,
) -> Algorithm {
    Algorithm { name, digest_size, block_size, start: || Box::new(T::default()) }
}

pub static ALGORITHMS: [Algorithm; 16] = [
    algorithm::<super::md5_engine::Md5>("md5", 16, 64),
    algorithm::<sha1::Sha1>("sha1", 20, 64),
    algorithm::<sha2::Sha224>("sha224", 28, 64),
    algorithm::<sha2::Sha256>("sha256", 32, 64),
    algorithm::<sha2::Sha384>("sha384", 48, 128),
    algorithm::<sha2::Sha512>("sha512", 64, 128),
    algorithm::<sha2::Sha512_224>("sha512_224", 28, 128),
    algorithm::<sha2::Sha512_256>("sha512_256", 32, 128),
    algorithm::<sha3::Sha3_224>("sha3_224", 28, 144),
    algorithm::<sha3::Sha3_256>("sha3_256", 32, 136),
    algorithm::<sha3::Sha3_384>("sha3_384", 48, 104),
    algorithm::<sha3::Sha3_512>("sha3_512", 64, 72),
    algorithm::<shake::Shake128>("shake_128", 0, 168),
    algorithm::<shake::Shake256>("shake_256", 0, 136),
    algorithm::<blake2b_simd::State>("blake2b", 64, 128),
    algorithm::<blake2s_simd::State>("blake2s", 32, 64),
];

impl Algorithm {
    /// Case and punctuation make no difference.
    pub fn named(name: &str) -> Option<Algorithm> {
        let letters = |name| str::bytes(name).filter(u8::is_ascii_alphanumeric).map(|byte| byte.to_ascii_lowercase());
        let exact = ALGORITHMS.iter().find(|known| known.name == name);
        exact.or_else(|| ALGORITHMS.iter().find(|known| letters(known.name).eq(letters(name)))).copied()
    }

    /// The HMAC (RFC 2104) of a digest that has a fixed size.
    pub fn keyed(self, key: &[u8]) -> Hmac {
        let mut block = alloc::vec![0; self.block_size];
        match block.get_mut(..key.len()) {
            Some(start) => start.copy_from_slice(key),
            None => (self.start)().finish_after(key, &mut block[..self.digest_size]),
        }
        let [inner, outer] = [0x36, 0x5c].map(|pad| {
            let mut engine = (self.start)();
            engine.update(&block.iter().map(|byte| byte ^ pad).collect::<Vec<_>>());
            engine
        });
        Hmac { inner, outer }
    }

    /// PBKDF2 (RFC 8018) with HMAC, for as long as `proceed` allows.
    pub fn derive_key<E>(
        self,
        password: &[u8],
        salt: &[u8],
        rounds: u32,
        out: &mut [u8],
        proceed: impl Fn() -> Result<(), E>,
    ) -> Result<(), E> {
        let (hmac, size) = (self.keyed(password), self.digest_size);
        for (number, block) in (1u32..).zip(out.chunks_mut(size)) {
            let mut link = [0; MAX_DIGEST];
            hmac.finish_after(&[salt, &number.to_be_bytes()].concat(), &mut link[..size]);
            block.copy_from_slice(&link[..block.len()]);
            for _ in 1..rounds {
                hmac.finish_after(&{ link }[..size], &mut link[..size]);
                block.iter_mut().zip(link).for_each(|(byte, next)| *byte ^= next);
                proceed()?;
            }
        }
        Ok(())
    }
}

pub struct Hmac {
    inner: Box<dyn Engine>,
    outer: Box<dyn Engine>,
}

impl Engine for Hmac {
    fn update(&mut self, data: &[u8]) {
        self.inner.update(data);
    }

    fn duplicate(&self) -> Box<dyn Engine> {
        Box::new(Hmac { inner: self.inner.duplicate(), outer: self.outer.duplicate() })
    }

    fn finish_after(&self, data: &[u8], out: &mut [u8]) {
        let first = &mut [0; MAX_DIGEST][..out.len()];
        self.inner.finish_after(data, first);
        self.outer.finish_after(first, out);
    }
}

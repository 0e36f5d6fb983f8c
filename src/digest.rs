//! Short hashes of bytes and of plain data.

use serde::Serialize;

pub type Digest = [u8; 16];

pub fn digest(bytes: &[u8]) -> Digest {
    shorten(&blake3::hash(bytes))
}

pub fn digest_of(value: &impl Serialize) -> Digest {
    digest(&postcard::to_extend(value, Vec::with_capacity(512)).expect("plain data serialises"))
}

pub fn shorten(hash: &blake3::Hash) -> Digest {
    std::array::from_fn(|index| hash.as_bytes()[index])
}

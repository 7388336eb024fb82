//! The right to make one signature.

use zeroize::Zeroize;

use super::level::Place;
use super::seeds::Seeds;
use super::tree::PublicTree;
use super::{Error, Family, MessageStream, Params, PublicKey, lms, number, put};
use crate::Backend;

/// One reserved leaf. Store the state that it came from before releasing its signature.
///
/// Its buffer holds the finished signature but for the hash chains, which stand at their secret
/// starts. No other leaf's secret derives from them. Dropping the ticket wipes the buffer and
/// wastes the leaf.
#[must_use = "the leaf is spent whether or not it signs"]
pub struct Ticket<'a> {
    buffer: Unsigned<'a>,
    /// Where the chains start in the buffer.
    chains: usize,
    index: u64,
    tree: PublicTree,
    backend: Backend,
    message: MessageStream,
}

impl<'a> Ticket<'a> {
    /// The leaf's place among all of the key's.
    pub fn index(&self) -> u64 {
        self.index
    }

    /// Takes the next piece of the message.
    pub fn update(&mut self, piece: &[u8]) {
        self.message.update(piece);
    }

    /// Turns the whole buffer into the signature, and verifies that against the public key.
    /// If it does not verify, the buffer is wiped and the error is [`Error::Corrupt`].
    pub fn sign(self) -> Result<&'a [u8], Error> {
        let Self { mut buffer, chains, index, tree, backend, message } = self;
        let mut check = message.finish();
        let chains = &mut buffer.0[chains..][..tree.shape().chains_len()];
        tree.sign(backend, Place::of(tree.shape(), index).leaf, check.message_digest(), chains);
        check.update(buffer.0).and_then(|()| check.finish()).map_err(|_| INVALID)?;
        let signature = core::mem::take(&mut buffer.0);
        Ok(signature)
    }

    /// Leaves the leaf's secrets in the buffer, for [`Self::resume`].
    pub(super) fn suspend(mut self) {
        self.buffer.0 = &mut [];
    }

    /// Takes up a buffer that [`Self::suspend`] left. It holds all that a ticket knows.
    pub(super) fn resume(
        params: Params,
        key: &PublicKey,
        backend: Backend,
        buffer: &'a mut [u8],
    ) -> Result<Self, Error> {
        let buffer = Unsigned(buffer);
        Error::check_len(params.signature_len(), buffer.0.len())?;
        let (bottom, shape) = (params.bottom(), params.shape(params.bottom()));
        let leading = key.leading(buffer.0).map_err(|_| INVALID)?;
        if key.levels() != params.levels() {
            return Err(INVALID);
        }
        let (chains, index, tree) = if params.family() == Family::Hss {
            let mut index = 0;
            key.claims(buffer.0, |claim| {
                index = index << params.shape(claim.level).height | u64::from(claim.leaf);
            })?;
            let tree = key.lms_key(&leading, bottom)?.0.tree;
            if tree.shape != shape {
                return Err(INVALID);
            }
            (4 + params.links_len(bottom) + lms::head_len(shape), index, PublicTree::Lms(tree))
        } else {
            let index = number(&buffer.0[..params.index_len()]);
            let tree = PublicTree::Xmss(key.xmss_tree(0, Place::of(shape, index).tree));
            (params.index_len() + shape.n(), index, tree)
        };
        let message = MessageStream::new(key, &leading, backend).map_err(|_| INVALID)?;
        Ok(Self { buffer, chains, index, tree, backend, message })
    }

    /// Lays out the signature by leaf `index` in `buffer`, which has a signature's length.
    pub(super) fn new(
        key: &PublicKey,
        seeds: Seeds,
        index: u64,
        links: &[u8],
        path: &[u8],
        buffer: &'a mut [u8],
    ) -> Result<Self, Error> {
        let params = seeds.layout.params;
        let (bottom, shape) = (params.bottom(), params.shape(params.bottom()));
        let place = Place::of(shape, index);
        let tree = seeds.tree(bottom, place.tree);
        if params.family() == Family::Hss {
            tree.prepare(place.leaf, path, put(buffer, &[&(bottom as u32).to_be_bytes(), links]));
        } else {
            let randomiser = &seeds.xmss_randomiser(index)[..shape.n()];
            let rest = put(buffer, &[&index.to_be_bytes()[8 - params.index_len()..], randomiser]);
            tree.prepare(place.leaf, path, rest);
            // The state lists links from the top down, and the signature from the bottom up.
            let len = params.tree_signature_len(bottom);
            for (out, link) in rest[len..].chunks_mut(len).zip(links.rchunks(len)) {
                out.copy_from_slice(link);
            }
        }
        let ticket = Self::resume(params, key, seeds.backend, buffer)?;
        // An HSS ticket reads its index from the stored links, which could be false.
        if ticket.index == index { Ok(ticket) } else { Err(INVALID) }
    }
}

const INVALID: Error = Error::Corrupt("the signature made from it does not verify");

/// A buffer with secrets in it.
struct Unsigned<'a>(&'a mut [u8]);

impl Drop for Unsigned<'_> {
    fn drop(&mut self) {
        self.0.zeroize();
    }
}

//! Lets a backward pass add to the gradients of earlier passes in place.
//!
//! burn starts each pass with no gradients. A step of several passes would then write each weight's
//! gradient afresh and add it to the rest, which takes a third as long as a small pass itself.

use std::cell::RefCell;
use std::collections::HashMap;

use super::Host;

// Keyed by the address of the weight's values. burn runs a backward pass on the calling thread.
thread_local!(static CARRIED: RefCell<HashMap<usize, Host>> = RefCell::default());

fn key(weight: &Host) -> usize {
    weight.values().as_ptr().addr()
}

/// Offers `gradient` to the next backward pass on this thread that reaches `weight`.
pub fn offer(weight: &Host, gradient: Host) {
    CARRIED.with_borrow_mut(|carried| carried.insert(key(weight), gradient));
}

/// What was offered for `weight`. A pass that takes it includes it in the gradient that it gives.
pub fn take(weight: &Host) -> Option<Host> {
    CARRIED.with_borrow_mut(|carried| carried.remove(&key(weight)))
}

/// What a backward pass adds the gradient of `weight` to.
pub(super) fn sum_for(weight: &Host) -> Host {
    take(weight).unwrap_or_else(|| imrad_kernels::rows::zeros(weight.matrix().rows, weight.matrix().columns).into())
}

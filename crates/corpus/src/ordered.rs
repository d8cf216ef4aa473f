//! Maps a stream on several threads, keeping its order and holding only a few items at once.

use std::sync::{Mutex, mpsc};

/// Items that may wait for each thread, so that one slow item does not stall the rest.
const WAITING: usize = 16;

/// Gives `consume` the result of `work` on each item, in order, as soon as it is ready.
pub fn map<T, R: Send, E>(
    items: impl Iterator<Item = T> + Send,
    threads: usize,
    work: impl Fn(T) -> R + Sync,
    mut consume: impl FnMut(R) -> Result<(), E>,
) -> Result<(), E> {
    let (queue, promises) = mpsc::sync_channel(WAITING * threads);
    let (items, work) = (&Mutex::new(items.fuse()), &work);
    std::thread::scope(|scope| {
        for queue in std::iter::repeat_n(queue, threads) {
            // Taking an item and queueing its promise under one lock is what keeps the order.
            let take = move || {
                let mut items = items.lock().ok()?;
                let (item, (result, promise)) = (items.next()?, mpsc::channel());
                queue.send(promise).ok().map(|()| (item, result))
            };
            scope.spawn(move || std::iter::from_fn(take).try_for_each(|(item, result)| result.send(work(item)).ok()));
        }
        promises.into_iter().map_while(|promise| promise.recv().ok()).try_for_each(&mut consume)
    })
}

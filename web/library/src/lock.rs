//! Keeps two tabs from saving over each other. `web-sys` has Web Locks only behind an unstable flag.

use imrad_worker::scope;
use js_sys::{Function, Object, Promise, Reflect};
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::JsFuture;
use web_sys::AbortSignal;

/// After a reload, the page that was here before takes a moment to let go.
const PATIENCE_MILLISECONDS: u32 = 3000;

#[wasm_bindgen]
extern "C" {
    type LockManager;

    #[wasm_bindgen(method)]
    fn request(this: &LockManager, name: &str, options: &Object, work: &JsValue) -> Promise;
}

/// Whether another tab holds the lock. If none does, this worker holds it for life.
pub async fn is_taken(name: &str) -> bool {
    // A page that is not served securely has no locks.
    let Some(locks) = Reflect::get(&scope().navigator(), &"locks".into()).ok().filter(JsValue::is_object) else {
        return false;
    };
    let options = Object::new();
    drop(Reflect::set(&options, &"signal".into(), &AbortSignal::timeout_with_u32(PATIENCE_MILLISECONDS)));
    let granted = Promise::new(&mut |grant: Function, refuse: Function| {
        let hold = Closure::once_into_js(move || {
            drop(grant.call0(&JsValue::NULL));
            Promise::new(&mut |_, _| ())
        });
        let request = JsFuture::from(locks.unchecked_ref::<LockManager>().request(name, &options, &hold));
        wasm_bindgen_futures::spawn_local(
            async move { drop(refuse.call1(&JsValue::NULL, &request.await.unwrap_err())) },
        );
    });
    let name_of = |error: JsValue| Reflect::get(&error, &"name".into()).ok()?.as_string();
    JsFuture::from(granted)
        .await
        .err()
        .and_then(name_of)
        .is_some_and(|name| name == "TimeoutError" || name == "AbortError")
}

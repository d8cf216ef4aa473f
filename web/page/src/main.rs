//! The imrad page. It holds no model logic: engines in workers do the labelling.

mod batch;
mod channel;
mod engine;
mod examples;
mod state;
mod views;

fn main() {
    console_error_panic_hook::set_once();
    if let Some(placeholder) = leptos::prelude::document().get_element_by_id("starting") {
        placeholder.remove();
    }
    leptos::mount::mount_to_body(views::App);
}

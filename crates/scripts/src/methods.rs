//! The rules API's `Ctx`, bound for scripts.

mod entity;
mod items;
mod messages;
mod places;

use crate::{api::Api, host::Host};

pub(crate) fn bind<G: Host>(api: &mut Api<G>) {
    entity::bind(api);
    items::bind(api);
    messages::bind(api);
    places::bind(api);
}

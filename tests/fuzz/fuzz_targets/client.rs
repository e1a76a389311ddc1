//! A client for targets to talk to.

use pampa_client::View;
use pampa_proto::client::{LoggedIn, ServerMessage, Welcome, server_message::Message};
use pampa_world::Geometry;

/// As entity 1, in a world of the default geometry.
pub fn logged_in() -> View {
    let [region_width, region_height] = Geometry::default().region_size();
    let welcome = Welcome { region_width, region_height, ..Welcome::default() };
    let logged_in = LoggedIn { entity: 1, ..LoggedIn::default() };
    let mut view = View::default();
    for message in [Message::Welcome(welcome), Message::LoggedIn(logged_in)] {
        view.handle(ServerMessage { message: Some(message) }, drop).expect("a good handshake");
    }
    view
}

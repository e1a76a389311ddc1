//! What the server and its clients agree on.

use bevy::{prelude::*, state::app::StatesPlugin};
use bevy_replicon::prelude::*;
use bevy_replicon_renet::{RenetChannelsExt, RepliconRenetPlugins, renet::ConnectionConfig};
use serde::{Deserialize, Serialize};

use crate::grid::{Step, Tile};

pub const PROTOCOL_ID: u64 = 0;

/// A private constant of `renetcode`, which panics above it.
pub const MAX_CLIENTS: usize = 1024;

// Replicon numbers the channels of each direction: its own first, then ours as `app` adds them.
pub const UPDATES_CHANNEL: u8 = 0;
pub const MUTATIONS_CHANNEL: u8 = 1;
pub const WELCOME_CHANNEL: u8 = 2;
pub const ACKS_CHANNEL: u8 = 0;
pub const STEPS_CHANNEL: u8 = 1;

/// Tells a client, once, the index of its own entity.
///
/// A replicated id component would do too, but replicon would visit it for every pair of client
/// and entity in every tick.
#[derive(Message, Serialize, Deserialize)]
pub struct Welcome(pub u32);

/// An app with replicon and the protocol, but no transport and no game.
pub fn app() -> App {
    let replicon = RepliconPlugins
        .set(RepliconSharedPlugin { auth_method: AuthMethod::None })
        // One tick in every frame, so that no frame is spent without replicating.
        .set(ServerPlugin::new(PostUpdate));
    let mut app = App::new();
    app.add_plugins((MinimalPlugins, StatesPlugin, replicon, RepliconRenetPlugins))
        .replicate::<Tile>()
        .add_client_message::<Step>(Channel::Ordered)
        .add_server_message::<Welcome>(Channel::Ordered)
        .make_message_independent::<Welcome>();
    app
}

pub fn connection_config(app: &App) -> ConnectionConfig {
    let channels = app.world().resource::<RepliconChannels>();
    ConnectionConfig {
        server_channels_config: channels.server_configs(),
        client_channels_config: channels.client_configs(),
        ..Default::default()
    }
}

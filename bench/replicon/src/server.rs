//! The server: one entity for each client, which its steps move.

mod visibility;

use std::{
    net::{SocketAddr, UdpSocket},
    thread,
    time::{Duration, Instant, SystemTime},
};

use anyhow::{Context, Result};
use bevy::prelude::*;
use bevy_replicon::{prelude::*, shared::backend::connected_client::NetworkId};
use bevy_replicon_renet::{
    RenetServer,
    netcode::{NetcodeServerTransport, ServerAuthentication, ServerConfig},
};
use socket2::SockRef;

use crate::{
    grid::{Step, Tile},
    protocol::{self, PROTOCOL_ID, Welcome},
    trace::Trace,
};
use visibility::{Placement, ViewBit};

/// The socket is read once a tick, so it must hold a tick's packets from every client.
const SOCKET_BUFFER_BYTES: usize = 8 << 20;

pub fn run(trace: Trace, listen: SocketAddr, hz: u32) -> Result<()> {
    let socket = UdpSocket::bind(listen).with_context(|| format!("cannot bind {listen}"))?;
    SockRef::from(&socket).set_recv_buffer_size(SOCKET_BUFFER_BYTES)?;
    SockRef::from(&socket).set_send_buffer_size(SOCKET_BUFFER_BYTES)?;
    let address = socket.local_addr()?;
    let config = ServerConfig {
        current_time: SystemTime::UNIX_EPOCH.elapsed()?,
        // Netcode scans its slots for every packet, so it gets no more than it needs.
        max_clients: trace.players.len(),
        protocol_id: PROTOCOL_ID,
        public_addresses: vec![address],
        authentication: ServerAuthentication::Unsecure,
    };

    let mut app = protocol::app();
    let server = RenetServer::new(protocol::connection_config(&app));
    app.insert_resource(server)
        .insert_resource(NetcodeServerTransport::new(config, socket)?)
        .insert_resource(trace)
        .init_resource::<ViewBit>()
        .add_systems(Update, (admit, walk, visibility::update).chain())
        .set_runner(move |app| tick_forever(app, Duration::from_secs(1) / hz));
    eprintln!("listening on {address}");
    app.run();
    Ok(())
}

/// Bevy's own runner adds each sleep's overshoot to the period, and so falls short of the rate.
fn tick_forever(mut app: App, period: Duration) -> AppExit {
    app.finish();
    app.cleanup();
    let mut due = Instant::now();
    loop {
        app.update();
        let now = Instant::now();
        due = (due + period).max(now);
        thread::sleep(due - now);
    }
}

fn admit(
    mut commands: Commands,
    trace: Res<Trace>,
    newcomers: Query<(Entity, &NetworkId), Added<AuthorizedClient>>,
    mut welcomes: MessageWriter<ToClients<Welcome>>,
    mut disconnects: MessageWriter<DisconnectRequest>,
) {
    for (client, id) in &newcomers {
        let Some(player) = trace.players.get(id.get() as usize) else {
            disconnects.write(DisconnectRequest { client });
            continue;
        };
        commands.entity(client).insert((Replicated, player.start, Placement::default()));
        welcomes.write(ToClients {
            targets: SendTargets::Single(client.into()),
            message: Welcome(client.index_u32()),
        });
    }
}

fn walk(mut steps: MessageReader<FromClient<Step>>, mut tiles: Query<&mut Tile>) {
    for step in steps.read() {
        if let Some(client) = step.client_id.entity()
            && let Ok(mut tile) = tiles.get_mut(client)
        {
            *tile = tile.after(step.message);
        }
    }
}

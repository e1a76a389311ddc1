//! One client's connection: renet over netcode over a socket of its own.
//!
//! Renet's stock client transport does the same, but it hides the socket, so it can neither be
//! polled nor have its bytes counted.

use std::{
    net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr},
    time::{Duration, Instant, SystemTime},
};

use anyhow::Result;
use bevy_replicon_renet::renet::{ConnectionConfig, RenetClient};
use mio::{Interest, Registry, Token, net::UdpSocket};
use renetcode::{ClientAuthentication, NETCODE_MAX_PACKET_BYTES, NetcodeClient};

use crate::protocol::PROTOCOL_ID;

// The first byte of a renet packet is its kind.
const SMALL_RELIABLE: u8 = 0;
const RELIABLE_SLICE: u8 = 2;
const ACK: u8 = 4;

/// How often renet's ack goes out when no reliable packet waits for it. With the upkeep period
/// added it stays near netcode's keep-alive period, and so takes the keep-alive's place.
const IDLE_ACK_PERIOD: Duration = Duration::from_millis(200);

pub struct Link {
    pub renet: RenetClient,
    netcode: NetcodeClient,
    socket: UdpSocket,
    clock: Instant,
    last_ack: Instant,
    owes_ack: bool,
}

impl Link {
    pub fn open(
        player: usize,
        server: SocketAddr,
        config: ConnectionConfig,
        registry: &Registry,
    ) -> Result<Self> {
        let any: IpAddr = match server {
            SocketAddr::V4(_) => Ipv4Addr::UNSPECIFIED.into(),
            SocketAddr::V6(_) => Ipv6Addr::UNSPECIFIED.into(),
        };
        let mut socket = UdpSocket::bind((any, 0).into())?;
        socket.connect(server)?;
        registry.register(&mut socket, Token(player), Interest::READABLE)?;
        let authentication = ClientAuthentication::Unsecure {
            protocol_id: PROTOCOL_ID,
            client_id: player as u64,
            server_addr: server,
            user_data: None,
        };
        let now = Instant::now();
        Ok(Self {
            renet: RenetClient::new(config),
            netcode: NetcodeClient::new(SystemTime::UNIX_EPOCH.elapsed()?, authentication)?,
            socket,
            clock: now,
            last_ack: now,
            owes_ack: false,
        })
    }

    pub fn is_lost(&self) -> bool {
        self.netcode.is_disconnected() || self.renet.is_disconnected()
    }

    /// Whether a reliable packet waits to be acknowledged.
    pub fn owes_ack(&self) -> bool {
        self.owes_ack
    }

    /// Hands renet all that the socket holds, and returns the bytes of UDP payload.
    pub fn receive(&mut self) -> usize {
        let mut buffer = [0; NETCODE_MAX_PACKET_BYTES];
        let mut bytes = 0;
        while let Ok(length) = self.socket.recv(&mut buffer) {
            bytes += length;
            if let Some(packet) = self.netcode.process_packet(&mut buffer[..length]) {
                self.owes_ack |= matches!(packet.first(), Some(&(SMALL_RELIABLE | RELIABLE_SLICE)));
                self.renet.set_connected();
                self.renet.process_packet(packet);
            }
        }
        bytes
    }

    /// Runs the timers: handshake, resends, keep-alive and timeout.
    pub fn keep_up(&mut self, now: Instant) {
        if self.is_lost() {
            return;
        }
        let elapsed = now.saturating_duration_since(self.clock);
        self.clock += elapsed;
        self.renet.update(elapsed);
        self.flush(now);
        if let Some((packet, _)) = self.netcode.update(elapsed) {
            send(&self.socket, packet);
        }
    }

    pub fn flush(&mut self, now: Instant) {
        for packet in self.renet.get_packets_to_send() {
            // Renet ends every flush with an ack in a datagram of its own. Acks are cumulative,
            // so leaving most out loses nothing and spares the server reading them.
            if packet.first() == Some(&ACK) {
                if !self.owes_ack && now < self.last_ack + IDLE_ACK_PERIOD {
                    continue;
                }
                self.owes_ack = false;
                self.last_ack = now;
            }
            if let Ok((_, datagram)) = self.netcode.generate_payload_packet(&packet) {
                send(&self.socket, datagram);
            }
        }
    }

    pub fn close(&mut self) {
        if let Ok((_, packet)) = self.netcode.disconnect() {
            send(&self.socket, packet);
        }
    }
}

/// A datagram that cannot be sent is as good as lost: renet resends it, or netcode times out.
fn send(socket: &UdpSocket, datagram: &[u8]) {
    let _ = socket.send(datagram);
}

//! What has come of traced work in one tick, until the driver sends the outputs that it goes with.

use std::collections::BTreeMap;

use pampa_proto::shard::Trace;
use pampa_telemetry::Context;
use pampa_world::{GatewayId, ShardId, SubregionId};

use crate::io::Output;

#[derive(Debug, Default)]
pub(super) struct Results {
    /// The spans that have caused a subregion's batch.
    pub causes: Vec<(SubregionId, Context)>,
    pub to_gateways: BTreeMap<GatewayId, Vec<Trace>>,
    pub to_peers: BTreeMap<ShardId, Vec<Trace>>,
}

impl Results {
    /// Adds an empty batch for traces that have no message to go with.
    pub fn add_carriers(&self, outputs: &mut Vec<Output>) {
        for &to in self.to_gateways.keys() {
            if !outputs.iter().any(|it| matches!(it, Output::Gateway(id, _) if *id == to)) {
                outputs.push(Output::Gateway(to, Vec::new()));
            }
        }
        for &to in self.to_peers.keys() {
            if !outputs.iter().any(|it| matches!(it, Output::Peer(id, _) if *id == to)) {
                outputs.push(Output::Peer(to, Vec::new()));
            }
        }
    }
}

//! The time of one scripted hook, from the state's JSON to the new state's JSON.

use std::{
    collections::BTreeMap,
    time::{Duration, Instant},
};

use anyhow::{Error, Result, bail};
use pampa_rules::{
    Online,
    host::{Call, Cause, Change, Me, Mint, Surroundings},
};
use pampa_world::{
    EntityId, EntityInfo, Geometry, Instance, Placement, Release, ShardId, StoredTile, SubregionId,
    Tile, World, WorldRecord,
};
use rand::{SeedableRng, rngs::SmallRng};

const RUNS: u32 = 200_000;
const SCRIPT: &str = "on.command('count', function(ctx)
    local state = ctx:state()
    state.quests.rats.killed += 1
    state.last = ctx:now()
end)";
/// A character with a hotbar, and three quests.
const PRIVATE: &str = r#"{"begun":true,"xp":1200,"spells":[1,2],"hotbar":[{"item":4},{"item":1},{"spell":1},null,null,null,null,null,null],
    "script":{"version":1,"data":{"last":0,"quests":{"rats":{"killed":2},"letter":{"done":true},"pelts":{"step":2}}}}}"#;

#[derive(Default)]
struct Alone(BTreeMap<String, WorldRecord>);

pub fn time() -> Result<Duration> {
    let world = World::flat(Geometry::default(), 1, 1);
    let release = Release {
        number: 0,
        state_version: 1,
        scripts: [("scripts/main.luau".into(), SCRIPT.into())].into(),
    };
    let rules = pampa_game::Adventure::rules(<_>::default())
        .with_release(&world, &release)
        .map_err(Error::msg)?;
    let info = EntityInfo { state: r#"{"hp":100,"max_hp":100}"#.into(), ..EntityInfo::default() };
    let (inventory, sight, channels) = Default::default();
    let (alone, mut mint) = (Alone::default(), Mint::new(ShardId(1), SmallRng::seed_from_u64(1)));
    let cause = Cause::Command { number: 1, payload: r#"{"type":"count"}"#.into() };
    let (mut private, began) = (PRIVATE.as_bytes().into(), Instant::now());
    for _ in 0..RUNS {
        let last: Vec<u8> = private;
        let me = Me {
            info: &info,
            subregion: SubregionId(0),
            private: &last,
            inventory: &inventory,
            home: info.tile,
            role: "",
            account: None,
            timers: &[],
            sight: &sight,
            channels: &channels,
        };
        let call = Call {
            me,
            world: &world,
            surroundings: &alone,
            clock: began.elapsed(),
            mint: &mut mint,
            cluster: None,
        };
        let Some(Change::Private(next)) =
            rules.0.run(call, &cause).ok().and_then(|mut it| it.changes.pop())
        else {
            bail!("the hook did not change its state");
        };
        private = next.into();
    }
    Ok(began.elapsed() / RUNS)
}

impl Surroundings for Alone {
    fn entities_in(&self, _: SubregionId) -> Box<dyn Iterator<Item = &EntityInfo> + '_> {
        Box::new(std::iter::empty())
    }

    fn find(&self, _: EntityId) -> Option<&EntityInfo> {
        None
    }

    fn is_occupied(&self, _: Tile, _: &dyn Fn(&EntityInfo) -> bool) -> bool {
        false
    }

    fn live_tile(&self, _: Tile) -> Option<StoredTile> {
        None
    }

    fn instance(&self, _: u32) -> Option<Instance> {
        None
    }

    fn placements(&self, _: u32) -> &[Placement] {
        &[]
    }

    fn online(&self, _: &str) -> Option<&Online> {
        None
    }

    fn all_online(&self) -> Box<dyn Iterator<Item = &Online> + '_> {
        Box::new(std::iter::empty())
    }

    fn records(&self) -> &BTreeMap<String, WorldRecord> {
        &self.0
    }
}

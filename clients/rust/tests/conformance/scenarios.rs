//! What happens in each vector.

use pampa_client::{
    Action,
    Direction::{East, North, South, West},
    Kind, Terrain, Tile, Way,
    protocol::{self as wire, server_message::Message},
};
use prost::Message as _;

use crate::{
    messages::*,
    recorder::{Recorder, frames},
    wander::wander,
    world::{LEDGE, POND, START, WALL},
};

type Scenario = fn(&mut Recorder);

pub const ALL: &[(&str, Scenario)] = &[
    ("a login through the queue, and a logout", login),
    ("a wrong password", wrong_password),
    ("entities enter, change, speak, move and exit", entities),
    ("only a View changes the view", views),
    ("an update's fields apply in order, and unknown ones are skipped", wire_order),
    ("steps are predicted on the map", terrain),
    ("refused steps", refusals),
    ("a guess that holds is not made again", guesses),
    ("too many unanswered commands", pending),
    ("diagonal steps", diagonals),
    ("pushes and teleports", pushes),
    ("pace, hiding, item data and expiry", details_of_the_model),
    ("live tiles", live_tiles),
    ("instances and planes", instances),
    ("a changed world", changed_world),
    ("a lost connection", reconnect),
    ("which closings resume", closings),
    ("broken promises", violations),
    ("a long walk at random", wander),
];

const BO: u64 = OWN + 1;

fn at(east: i32, south: i32) -> Tile {
    START.offset(east, south)
}

fn walk(client: &mut Recorder, ways: &[Way]) {
    for way in ways {
        client.command(way.command());
    }
}

fn login(client: &mut Recorder) {
    let waiting = |waiting, place| Message::Waiting(wire::Waiting { waiting, place });
    client.receive([welcome(), waiting(true, 2), waiting(true, 1)]);
    client.receive([logged_in("first"), waiting(true, 0), waiting(false, 0)]);
    client.receive(arrival(START)).predicts(START);
    client.receive([entered([entity(BO, Kind::Character, at(1, 1))])]).holds(&[BO]);
    client.receive([Message::LoggedOut(wire::LoggedOut {})]).holds(&[]);
}

fn wrong_password(client: &mut Recorder) {
    client.receive([welcome(), Message::LoginFailed(failure("bad_credentials"))]).has("ends");
}

fn entities(client: &mut Recorder) {
    let state = r#"{"hp":80}"#.into();
    let bo = entity(BO, Kind::Character, at(2, 0));
    let bo = wire::Entity { name: "José 李".into(), heading: West.into(), state, ..bo };
    let gold = wire::Entity { definition: 12, amount: 300, ..entity(7, Kind::Item, at(0, 1)) };
    client.enter(START).receive([entered([bo, gold, entity(8, Kind::Fixture, at(3, 3))])]);
    client.receive([said(BO, "¡Hola!"), said(OWN, ""), Message::Event("for you".into())]);
    client.receive([Message::Event("".into()), stepped(&[(BO, North), (BO, East)])]);
    client.receive([moved(BO, at(3, -1), North), moved(BO, at(-4, 2), South)]);
    // What a change leaves out becomes zero.
    client.receive([changed(wire::Changed { id: 7, amount: 1, ..<_>::default() })]);
    client.receive([changed(wire::Changed { id: BO, ..<_>::default() })]);
    client.receive([exited(7), exited(8)]).holds(&[BO]);
    client.receive([entered([entity(7, Kind::Item, at(1, 1))])]).holds(&[7, BO]);
}

/// The view runs from 11 to 41 across, and from 8 to 29 down.
fn views(client: &mut Recorder) {
    let wolf = |id, x, y| entity(id, Kind::Creature, Tile::new(0, x, y));
    let edges = [wolf(2, 11, 18), wolf(3, 41, 18), wolf(4, 25, 8), wolf(5, 25, 29)];
    client.enter(START).receive([entered(edges), entered([wolf(6, 20, 9), wolf(7, 21, 9)])]);
    client.receive([stepped(&[(2, West), (3, East), (4, North), (5, South)])]).holds(&[6, 7]);
    let far = Tile::new(0, 33, 18);
    client.receive([position(0, far, East, &[])]).holds(&[6, 7]);
    client.receive([Message::View(view_round(far)), entered([wolf(3, 52, 18)])]).holds(&[3, 7]);
    client.receive([Message::View(wire::View { reset: true, ..view_round(far) })]).holds(&[]);
    client.receive([Message::View(view_round(Tile::new(0, 0, 0))), entered([wolf(2, 0, 0)])]);
    client.receive([stepped(&[(2, East)])]).holds(&[2]);
}

fn wire_order(client: &mut Recorder) {
    let body = |message| match message {
        Message::Update(update) => update.encode_to_vec(),
        _ => unreachable!(),
    };
    // Field 15 as a varint, as bytes, and as 64 and 32 bits.
    let unknown = [&[0x78, 0x80, 1, 0x7a, 1, 9, 0x79][..], &[0; 8], &[0x7d], &[0; 4]].concat();
    let wolf = [entity(2, Kind::Creature, at(2, 0)).encode_to_vec(), unknown.clone()].concat();
    let update = [
        body(exited(3)),
        body(moved(3, at(4, 4), West)),
        body(stepped(&[(2, East)])),
        unknown.clone(),
        body(said(3, "last words")),
        // A step that is not packed.
        vec![0x20, 2 * 4 + South as u8],
        body(entered([entity(3, Kind::Creature, at(3, 3))])),
        [vec![0x0a, wolf.len() as u8], wolf].concat(),
    ]
    .concat();
    let frame = |body: &[u8]| [&[body.len() as u8], body].concat();
    client.enter(START).receive_bytes(&[frame(&unknown), frame(&[])].concat());
    client.receive_bytes(&frame(&[vec![0x0a], frame(&update)].concat())).holds(&[2]);
}

fn terrain(client: &mut Recorder) {
    client.enter(START);
    walk(client, &[Way::North, Way::North]);
    client.predicts(WALL.offset(0, 1)).receive([position(2, at(0, -1), North, &[(2, "blocked")])]);
    walk(client, &[Way::South, Way::West, Way::West]);
    client.predicts(POND.offset(1, 0)).receive([position(5, at(-1, 0), West, &[(5, "blocked")])]);
    walk(client, &[Way::East, Way::South, Way::South, Way::North]);
    client.predicts(LEDGE.offset(0, 1)).command(Action::Turn(West.into()));
    client.receive([position(10, at(0, 2), West, &[(9, "blocked")])]);
    client.receive([position(10, Tile::new(0, 0, 1), West, &[])]);
    client.command(Way::West.command()).predicts(Tile::new(0, 0, 1));
}

fn refusals(client: &mut Recorder) {
    let item = entity(3, Kind::Item, at(1, 0));
    client.enter(START).receive([entered([entity(2, Kind::Creature, at(1, 1)), item])]);
    walk(client, &[Way::East, Way::South, Way::East, Way::East]);
    client.predicts(at(3, 0)).command(Action::Game(r#"{"type":"attack"}"#.into()));
    // Someone whom the player cannot see is in the way.
    client.receive([position(3, at(1, 0), East, &[(2, "occupied"), (3, "occupied")])]);
    client.predicts(at(2, 0)).receive([position(5, at(2, 0), East, &[(5, "too_soon")])]);
    client.command(Action::Game("".into())).command(Action::Turn(North.into()));
    client.receive([position(7, at(2, 0), North, &[(6, "malformed")])]);
}

fn guesses(client: &mut Recorder) {
    client.enter(START);
    walk(client, &[Way::East, Way::East, Way::East]);
    client.receive([entered([entity(2, Kind::Creature, at(2, 0))])]);
    client.receive([position(1, at(1, 0), East, &[])]).predicts(at(3, 0));
    // Another heading is enough to make them again.
    client.receive([position(1, at(1, 0), North, &[]), exited(2)]).predicts(at(1, 0));
    client.receive([position(3, at(3, 0), East, &[])]).predicts(at(3, 0));
}

fn pending(client: &mut Recorder) {
    client.enter(START);
    walk(client, &[Way::East; MAX_PENDING as usize + 1]);
    client.predicts(at(6, 0)).receive([position(1, at(1, 0), East, &[])]);
    client.command(Way::East.command()).predicts(at(7, 0));
}

fn diagonals(client: &mut Recorder) {
    let corners = [entity(2, Kind::Creature, at(2, -1)), entity(3, Kind::Fixture, at(3, 0))];
    client.enter(START).command(Way::NorthEast.command()).predicts(START);
    client.receive([position(1, START, East, &[(1, "blocked")]), details(true), entered(corners)]);
    // Past a wall's corner, a creature's corner, a fixture's corner, and onto a creature.
    walk(client, &[Way::NorthEast, Way::NorthWest]);
    client.predicts(at(1, -1)).command(Way::SouthEast.command()).predicts(at(2, 0));
    client.command(Way::SouthEast.command()).predicts(at(2, 0));
    client.receive([position(5, at(2, 0), East, &[(3, "blocked"), (5, "blocked")])]);
    walk(client, &[Way::West, Way::NorthEast]);
    client.predicts(at(1, 0)).command(Way::SouthWest.command()).predicts(LEDGE);
    client.receive([moved(2, at(3, -2), East)]);
}

fn pushes(client: &mut Recorder) {
    client.enter(START).receive([position(0, at(3, 0), South, &[])]).predicts(at(3, 0));
    walk(client, &[Way::East, Way::East]);
    client.receive([position(0, at(3, 4), South, &[])]).predicts(at(5, 4));
    let far = Tile::new(0, 66, 46);
    client.receive([position(1, far, East, &[]), Message::View(view_round(far))]);
    // The next region's wall is in the way.
    client.predicts(far);
}

fn details_of_the_model(client: &mut Recorder) {
    let expires_ms = 1_900_000_000_123;
    let state = r#"{"wear":3}"#.into();
    let sword = wire::Item { id: OWN + 9, definition: 3, amount: 1, state, expires_ms };
    let inventory =
        vec![wire::Item { id: 4, definition: 12, amount: 70_000, ..<_>::default() }, sword];
    let (state, sheet) = ("public".into(), vec![0, 255].into());
    let all =
        wire::Details { state, sheet, inventory, step_ms: 100, diagonals: true, hidden: true };
    let rider = wire::Entity { step_ms: 90, hidden: true, ..entity(BO, Kind::Character, at(1, 1)) };
    let corpse = wire::Entity { expires_ms, ..entity(5, Kind::Item, at(2, 2)) };
    client.enter(START).receive([Message::Details(all), entered([rider, corpse])]);
    client.receive([changed(wire::Changed {
        id: BO,
        step_ms: 600,
        solid: true,
        ..<_>::default()
    })]);
    let later = wire::Changed { id: 5, expires_ms: expires_ms + 1, hidden: true, ..<_>::default() };
    client.receive([changed(later), details(false)]);
}

fn live_tiles(client: &mut Recorder) {
    let look = wire::LiveTile { terrain: 0, ground: Some(0), feature: 12, graphic: 7001 };
    let stump = wire::Entity { live_tile: Some(look), ..live_tile(3, WALL, Terrain::OPEN) };
    client.enter(START).receive([entered([live_tile(9, at(1, 0), Terrain::WALL), stump])]);
    client.command(Way::East.command()).predicts(START);
    // The newest counts, whatever its id, while the solid one is still there.
    client.receive([entered([live_tile(8, at(1, 0), Terrain::OPEN)])]);
    client.command(Way::East.command()).predicts(at(1, 0));
    client.receive([position(2, at(1, 0), East, &[(1, "blocked")]), exited(9)]);
    walk(client, &[Way::West, Way::North, Way::North]);
    client.predicts(WALL).receive([exited(3), position(4, at(0, -1), South, &[])]);
    client.predicts(at(0, -1));
}

fn instances(client: &mut Recorder) {
    let wolf = || entered([entity(2, Kind::Creature, at(1, 1))]);
    let copy = |instance| Message::View(wire::View { instance, reset: true, ..view_round(START) });
    client.enter(START).receive([wolf()]).receive([copy(70_000)]).holds(&[]);
    client.receive([wolf(), copy(0), wolf()]).holds(&[2]);
    let below = Tile { plane: 1, ..START };
    client.receive([position(0, below, South, &[]), Message::View(view_round(below))]).holds(&[]);
    client.command(Way::East.command()).predicts(below.offset(1, 0));
}

fn changed_world(client: &mut Recorder) {
    client.enter(START).receive([entered([entity(2, Kind::Creature, at(1, 1))])]);
    client.receive([Message::WorldChanged("two".into())]).holds(&[2]);
    client.command(Way::East.command()).predicts(at(1, 0));
}

fn reconnect(client: &mut Recorder) {
    let wolves = [entity(2, Kind::Creature, at(1, 1)), entity(3, Kind::Creature, at(2, 2))];
    client.enter(START).receive([entered(wolves.clone())]);
    walk(client, &[Way::East, Way::East]);
    // It is cut inside a message. One of the steps has run.
    client.receive_bytes(&frames([said(2, "never finished")])[..9]).reconnect();
    client.receive([welcome(), logged_in("second")]).receive(arrival(at(1, 0))).holds(&[]);
    client.receive([entered(&wolves[..1])]).command(Way::East.command()).predicts(at(2, 0));
    client.reconnect().enter(at(2, 0));
}

fn closings(client: &mut Recorder) {
    for code in ["restarting", "slow", "timeout"] {
        client.enter(START).receive([Message::Closed(failure(code))]).has("lost").reconnect();
    }
    client.enter(START).receive([Message::Closed(failure("displaced"))]).has("ends");
}

fn violations(client: &mut Recorder) {
    let wolf = |id, tile| entered([entity(id, Kind::Creature, tile)]);
    let broken = [
        wolf(2, at(2, 2)),
        wolf(OWN, at(2, 2)),
        wolf(3, at(17, 0)),
        changed(wire::Changed { id: 3, ..<_>::default() }),
        said(3, "from nobody"),
        stepped(&[(3, East)]),
        moved(3, at(2, 2), East),
        moved(2, at(-15, 0), East),
        exited(3),
        position(1, START, South, &[]),
    ];
    // A field that is longer than its message, and a message of a gigabyte.
    let garbage = [vec![3, 0x0a, 9, 0], vec![0x80, 0x80, 0x80, 0x80, 4]];
    for bytes in broken.map(|message| frames([message])).into_iter().chain(garbage) {
        client.enter(START).receive([wolf(2, at(1, 1))]);
        client.receive_bytes(&bytes).has("lost").reconnect();
    }
}

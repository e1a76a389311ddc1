//! The orders and ids that `docs/protocol.md` promises, as seen on the wire.

use pampa_client::{Client, Event};
use pampa_proto::client::{
    Command, Direction, client_message::Message as Request, command::Action,
    server_message::Message as Reply,
};
use pampa_tests::{Probe, Solo, credentials, frame, sqlite_url, store_small_world, within};
use pampa_world::EntityId;
use serde_json::{Value, json};
use tempfile::TempDir;

const PASSWORD: &str = "a long password";
const COINS: u32 = 12;
const BOAT: u32 = 13;

async fn start() -> (Solo, TempDir) {
    let folder = TempDir::new().unwrap();
    let url = sqlite_url(&folder.path().join("pampa.db"));
    store_small_world(&url).await;
    (Solo::start(&url).await, folder)
}

fn command(number: u32, action: Action) -> Vec<u8> {
    frame(Request::Command(Command { number, action: Some(action) }))
}

fn game(number: u32, payload: Value) -> Vec<u8> {
    command(number, Action::Game(payload.to_string().into()))
}

async fn next(probe: &mut Probe) -> Reply {
    loop {
        match within("a message", probe.next()).await.expect("an open connection") {
            Reply::Waiting(_) => {}
            reply => return reply,
        }
    }
}

#[tokio::test]
async fn a_login_begins_in_order_and_keeps_the_commands_sent_before_its_view() {
    let (solo, _folder) = start().await;
    let turn = |number| command(number, Action::Turn(Direction::West.into()));
    let mut probe = Probe::greeted(1, solo.tcp).await;
    probe.write(&turn(7)).await;
    probe.log_in(Request::Register(credentials("Ana", PASSWORD))).await.unwrap();
    let whisper =
        |number, name| game(number, json!({"type": "whisper", "name": name, "text": "Hi"}));
    probe.write(&[turn(1), whisper(2, "Nobody")].concat()).await;

    let first = [next(&mut probe).await, next(&mut probe).await, next(&mut probe).await];
    let [Reply::Position(position), Reply::Details(details), Reply::View(view)] = first else {
        panic!("{first:?}");
    };
    assert!(view.reset);
    // Only now, as what is said before a view may be missing from it.
    probe.write(&game(3, json!({"type": "say", "text": "Hi"}))).await;
    let (mut position, mut kit, mut told) = (position, details.inventory, false);
    let mut said = false;
    while position.answered < 3 || kit.is_empty() || !told || !said {
        assert_eq!(position.refused, []);
        match next(&mut probe).await {
            Reply::Position(newer) => position = newer,
            Reply::Details(details) => kit = details.inventory,
            Reply::Event(_) => told = true,
            Reply::Update(update) => said |= !update.events.is_empty(),
            _ => {}
        }
    }
    assert_eq!((position.heading(), position.refused.len()), (Direction::West, 0));
    assert_eq!(kit.len(), 5, "the kit comes whole");

    let mut hasty = Probe::greeted(1, solo.tcp).await;
    hasty.write(&[frame(Request::Login(credentials("Ana", PASSWORD))), turn(1)].concat()).await;
    assert_eq!(hasty.closing().await.as_deref(), Some("malformed"));
}

async fn join(solo: &Solo, name: &str) -> Client {
    let mut client = solo.connect().await;
    within("a login", client.register(name, PASSWORD)).await.unwrap();
    let kit = client.wait_until(|view| !view.player().unwrap().details.inventory.is_empty());
    within("the kit", kit).await.unwrap();
    client
}

/// The id and amount of a stack in the inventory.
fn held(client: &Client, definition: u32) -> Option<(u64, u32)> {
    let mut inventory = client.view().player().unwrap().details.inventory.iter();
    inventory.find(|it| it.definition == definition).map(|it| (it.id, it.amount))
}

/// Runs a command that changes the inventory, and waits for the `Details` that shows it.
async fn change(client: &mut Client, payload: Value) {
    let before = client.view().player().unwrap().details.inventory.clone();
    let number = client.command(payload.to_string()).await.unwrap();
    assert_eq!(within("an answer", client.answer(number)).await.unwrap(), Ok(()));
    let changed = client.wait_until(|view| view.player().unwrap().details.inventory != before);
    within("the inventory", changed).await.unwrap();
}

/// The id of a stack on the player's own tile, once it is seen.
async fn underfoot(client: &mut Client, definition: u32) -> u64 {
    let find = |view: &pampa_client::View| {
        let mut here = view.entities().iter().filter(|(_, it)| Some(it.tile) == view.tile());
        here.find(|(_, it)| it.definition == definition).map(|(&EntityId(id), _)| id)
    };
    within("a stack", client.wait_until(|view| find(view).is_some())).await.unwrap();
    find(client.view()).unwrap()
}

#[tokio::test]
async fn a_stack_keeps_its_id_unless_it_is_split_off_or_merged() {
    let (solo, _folder) = start().await;
    let mut ana = join(&solo, "Ana").await;
    let ((boat, _), (coins, all)) = (held(&ana, BOAT).unwrap(), held(&ana, COINS).unwrap());

    change(&mut ana, json!({"type": "drop", "item": boat})).await;
    assert_eq!(underfoot(&mut ana, BOAT).await, boat);
    change(&mut ana, json!({"type": "pick_up", "item": boat})).await;
    assert_eq!(held(&ana, BOAT), Some((boat, 1)));

    change(&mut ana, json!({"type": "drop", "item": coins, "amount": 7})).await;
    let part = underfoot(&mut ana, COINS).await;
    assert_ne!(part, coins);
    assert_eq!(held(&ana, COINS), Some((coins, all - 7)));
    change(&mut ana, json!({"type": "pick_up", "item": part})).await;
    assert_eq!(held(&ana, COINS), Some((coins, all)));
}

#[tokio::test]
async fn one_entitys_events_keep_their_order_and_so_do_those_for_one_player() {
    let (solo, _folder) = start().await;
    let (mut ana, mut bo) = (join(&solo, "Ana").await, join(&solo, "Bo").await);
    let speaker = ana.view().player().unwrap().id;
    within("Ana", bo.wait_until(|view| view.entities().contains_key(&speaker))).await.unwrap();
    let field = |payload: &[u8], key: &str| {
        serde_json::from_slice::<Value>(payload).unwrap().get(key).cloned()
    };

    let lines = ["one", "two", "three", "four"];
    for text in lines {
        ana.command(json!({"type": "say", "text": text}).to_string()).await.unwrap();
        ana.turn(Direction::East).await.unwrap();
    }
    for watcher in [&mut ana, &mut bo] {
        for text in lines {
            let heard = watcher.wait_for(|event| match event {
                Event::Passing { entity, payload } if *entity == speaker => field(payload, "text"),
                _ => None,
            });
            assert_eq!(within("speech", heard).await.unwrap(), text);
        }
    }

    let (coins, _) = held(&ana, COINS).unwrap();
    for amount in 1..=4 {
        let drop = json!({"type": "drop", "item": coins, "amount": amount});
        ana.command(drop.to_string()).await.unwrap();
    }
    for amount in 1..=4 {
        let told = ana.wait_for(|event| match event {
            Event::Game(payload) => field(payload, "amount"),
            _ => None,
        });
        assert_eq!(within("a notice", told).await.unwrap(), amount);
    }
}

use pampa_game::Event;

use crate::*;

fn whisper(name: &str) -> Command {
    Command::Whisper { name: name.into(), text: "Psst".into() }
}

#[test]
fn speech_reaches_the_view_and_no_further() {
    let (mut world, ana, bo) = neighbours(&stage());
    let far = world.join("Cy", at(190, 190));
    world.command(ana, say("¡Hola! <b>👩‍🌾</b>")).unwrap();
    let said = [(ana, Event::Said { text: "¡Hola! <b>👩‍🌾</b>".into() })];
    assert_eq!(world.witnessed(ana), said);
    assert_eq!(world.witnessed(bo), said);
    assert_eq!(world.witnessed(far), []);
}

#[test]
fn a_whisper_finds_its_player_anywhere_or_says_that_it_did_not() {
    let (mut world, ana, bo) = neighbours(&stage());
    let far = world.join("Cy", at(190, 190));
    world.command(ana, whisper("cY")).unwrap();
    assert_eq!(world.told(far), [Event::Whisper { name: "Ana".into(), text: "Psst".into() }]);
    assert_eq!(world.told(ana), [Event::Whispered { name: "Cy".into(), text: "Psst".into() }]);
    world.log_out(far);
    for name in ["Cy", "Nobody", ""] {
        world.command(ana, whisper(name)).unwrap();
        assert_eq!(world.told(ana), [Event::Absent { name: name.into() }]);
    }
    assert_eq!((world.told(bo), world.witnessed(bo)), (vec![], vec![]));
}

#[test]
fn text_is_cleaned_and_bounded() {
    let (mut world, ana, bo) = neighbours(&stage());
    world.command(ana, say(" one\r\n\ttwo\u{1b}[2J\0\u{202e}three ")).unwrap();
    assert_eq!(world.witnessed(bo), [(ana, Event::Said { text: "one two[2Jthree".into() })]);
    assert_eq!(world.command(ana, say(" \u{7} ")), refused("empty"));
    assert_eq!(world.command(ana, say(&"ñ".repeat(201))), refused("too_long"));
    assert_eq!(world.command(ana, say(&"ñ".repeat(200))), Ok(()));
}

#[test]
fn a_flood_is_cut_to_a_burst() {
    let (mut world, ana, bo) = neighbours(&stage());
    let sent: Vec<_> = (0..8).map(|_| world.send(ana, say("Spam"))).collect();
    let answers: Vec<_> = sent.into_iter().map(|ticket| world.answer(ticket)).collect();
    assert_eq!(answers[4..6], [Ok(()), refused("too_fast")]);
    world.advance(seconds(1));
    assert_eq!(world.witnessed(bo).len(), 5);
    assert_eq!(world.command(ana, whisper("Bo")), Ok(()));
}

use super::*;
use crate::testing::*;

fn committed(cx: &mut Context) -> Vec<Operation> {
    let operations = |output| match output {
        Output::Commit(commit) => commit.operations,
        _ => Vec::new(),
    };
    cx.outbox.take().into_iter().flat_map(operations).collect()
}

#[test]
fn the_last_shard_lets_its_entities_settle_then_saves_them_and_stops() {
    let (mut moves, mut cx, handoffs) =
        (RegionMoves::default(), context(WEST), Handoffs::default());
    character(&mut cx, ANA, EDGE);
    cx.state.work(ANA).doing = Doing::Committing;
    moves.handle_stop(&mut cx);
    let mut alone = directory(&[WEST]);
    alone.shards.values_mut().for_each(|shard| shard.draining = true);
    let news = cx.cluster.handle_directory(Duration::ZERO, &alone);
    moves.handle_directory(&mut cx, news);
    assert!(!moves.poll(&mut cx, &handoffs));
    assert_eq!(cx.state.regions().phase(RegionId(0)), Some(Phase::Settling));

    cx.state.work(ANA).doing = Doing::Nothing;
    assert!(moves.poll(&mut cx, &handoffs) && !moves.poll_stopped(&cx));
    let give =
        Operation::Give { regions: vec![RegionId(0)], new_owner: NOBODY, rows: vec![cx.row(ANA)] };
    assert_eq!(committed(&mut cx), [give]);
    moves.handle_given(&mut cx);
    assert_eq!(told(&mut cx), [(0, Message::Elsewhere(Elsewhere { shard: 0, has_region: true }))]);
    assert!(moves.poll_stopped(&cx));
}

#[test]
fn a_region_whose_owner_has_gone_is_loaded_at_the_epoch_that_it_had() {
    let (mut moves, mut cx) = (RegionMoves::new(Some(vec![RegionId(1)])), context(WEST));
    for (members, loads) in [(&[WEST, EAST][..], false), (&[WEST], true)] {
        let news = cx.cluster.handle_directory(Duration::ZERO, &directory(members));
        moves.handle_directory(&mut cx, news);
        assert_eq!(moves.poll(&mut cx, &Handoffs::default()), loads);
    }
    assert_eq!(committed(&mut cx), [Operation::Load(vec![(RegionId(1), Epoch(1))])]);
}

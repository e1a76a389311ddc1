extends SceneTree
## What the tests against a real server share.

const PATIENCE_MS := 90000


func until(what: String, condition: Callable) -> void:
	var give_up := Time.get_ticks_msec() + PATIENCE_MS
	while not condition.call():
		if Time.get_ticks_msec() > give_up:
			check("gave up waiting for " + what, false)
			return
		await process_frame


func check(what: String, holds: bool) -> void:
	if not holds:
		push_error("Failed: " + what)
		quit(1)


func playing(client: PampaClient) -> void:
	await until("the login", func() -> bool: return client.status == PampaClient.Status.PLAYING)
	await until("the map", func() -> bool: return client.world.has_region(0, client.pose.tile))


## Takes one step that is free, and waits until the server agrees.
func take_a_step(client: PampaClient) -> void:
	var start := client.pose.tile
	await until(
		"a step",
		func() -> bool:
			if client.prediction.pending.is_empty() and client.pose.tile == start:
				client.walk(PampaGrid.STEPS.pick_random())
			return client.prediction.pending.is_empty() and client.pose.tile != start
	)

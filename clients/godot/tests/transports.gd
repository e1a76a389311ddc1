extends "res://tests/live.gd"
## Plays over each transport, and outlasts a cut connection on each.
##
## Arguments: the URL, the players' port, and for TLS the file of the authority to trust.


func _initialize() -> void:
	var arguments := OS.get_cmdline_user_args()
	var names := {"Wanda": "", "Teo": arguments[1]}
	var clients: Array[PampaClient] = []
	for character: String in names:
		var client := PampaClient.new()
		root.add_child(client)
		client.url = arguments[0]
		client.tcp_address = names[character]
		if arguments.size() > 2:
			await _is_refused(client, "lost", character)
			client.trusted_certificates = X509Certificate.new()
			client.trusted_certificates.load(arguments[2])
		await _is_refused(client, "bad_credentials", character)
		client.register(character, "correct horse")
		await playing(client)
		await take_a_step(client)
		clients.append(client)

	var ids := clients.map(func(client: PampaClient) -> int: return client.player.entity)
	print("cut the connections")
	for client: PampaClient in clients:
		await until("the loss", func() -> bool: return client.status == PampaClient.Status.LOST)
	print("mend the connections")
	for index: int in clients.size():
		var client := clients[index]
		await playing(client)
		await take_a_step(client)
		check("the same character", client.player.entity == ids[index])
		await until("the other", func() -> bool: return client.view.entities.has(ids[1 - index]))
	for client: PampaClient in clients:
		await _is_displaced_by_a_twin(client)
	await _change_character(clients[1])
	quit()


func _is_refused(client: PampaClient, code: String, character: String) -> void:
	client.log_in(character, "not the password")
	var outcome: Array = await client.status_changed
	while outcome[0] != PampaClient.Status.OUT:
		outcome = await client.status_changed
	check("%s is %s" % [outcome[1], code], outcome[1].code == code)


## It stands still for one long frame, in which the last message and the close both arrive.
func _is_displaced_by_a_twin(client: PampaClient) -> void:
	var twin := PampaClient.new()
	root.add_child(twin)
	twin.url = client.url
	twin.trusted_certificates = client.trusted_certificates
	client.set_process(false)
	twin.resume(client.player.token)
	await playing(twin)
	await create_timer(2.0).timeout
	client.set_process(true)
	var outcome: Array = await client.status_changed
	check("%s is displaced" % outcome[1], outcome[1].code == "displaced")
	await _nodes_catch_up(twin)
	twin.log_out()
	await until("the logout", func() -> bool: return twin.status == PampaClient.Status.OUT)


func _nodes_catch_up(client: PampaClient) -> void:
	await until("others", func() -> bool: return not client.view.entities.is_empty())
	var bodies := PampaBodies.new()
	bodies.client = client
	root.add_child(bodies)
	await bodies.player_entered
	check("a body for each", bodies.bodies.size() == client.view.entities.size() + 1)
	check("the player's state", bodies.player.entity.state == client.details.state)


func _change_character(client: PampaClient) -> void:
	client.list_characters("Teo", "correct horse")
	var list: Array = await client.characters_listed
	check("one character", list[0] == ["Teo"])
	client.create_character(list[2], "Tea")
	await playing(client)
	check("the new character", client.player.name == "Tea")

class_name PampaBody
extends Node2D
## The node of one entity. [PampaBodies] makes it and moves it. Extend it to draw it.

## The entity's state or heading has changed.
signal changed
## A short-lived event about it, such as speech.
signal event_received(payload: PackedByteArray)

var client: PampaClient
## For the player's own character, a copy of what the client knows of it.
var entity: PampaEntity
var motion := PampaMotion.new()

extends PanelContainer
## The form that shows while the player is not in the world.

@export var client: PampaClient

@onready var _url: LineEdit = $Column/Url
@onready var _name: LineEdit = $Column/Name
@onready var _password: LineEdit = $Column/Password
@onready var _problem: Label = $Column/Problem


func _ready() -> void:
	var log_in: Button = $Column/LogIn
	var register: Button = $Column/Register
	log_in.pressed.connect(_submit.bind(client.log_in))
	register.pressed.connect(_submit.bind(client.register))
	_password.text_submitted.connect(_submit.bind(client.log_in).unbind(1))
	client.status_changed.connect(_on_status_changed)
	_url.text = client.url
	_name.grab_focus()


func _submit(enter: Callable) -> void:
	client.url = _url.text.strip_edges()
	enter.call(_name.text, _password.text)


func _on_status_changed(status: PampaClient.Status, failure: Dictionary) -> void:
	visible = client.pose == null
	match status:
		PampaClient.Status.CONNECTING:
			_problem.text = "Connecting…"
		PampaClient.Status.QUEUED:
			_problem.text = "You are number %d in the queue." % client.place
		_:
			_problem.text = failure.get("detail", "")

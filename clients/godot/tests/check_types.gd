extends SceneTree
## Compiles every script outside this folder. Godot prints each type error.


func _initialize() -> void:
	var broken := 0
	for folder: String in ["res://addons/pampa", "res://starter", "res://examples"]:
		for file: String in DirAccess.get_files_at(folder):
			if file.ends_with(".gd"):
				var script: GDScript = load(folder.path_join(file))
				broken += 0 if script != null and script.can_instantiate() else 1
	quit(mini(broken, 1))

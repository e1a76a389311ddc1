--!strict
-- Save this file while `pampa --game` runs, and the change is live.

on.enter(function(ctx: Ctx)
	ctx:notify("Welcome to the valley")
end)

on.zone_enter("Pond", function(ctx: Ctx)
	ctx:notify({ en = "Something stirs in the water.", es = "Algo se mueve en el agua." })
end)

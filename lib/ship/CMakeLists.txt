ptxtune_module(ship USES base expr formats spec interchange report supervisor)

# The fixed parts of the exported headers.
ptxtune_embed(ptxtune_ship kArithmeticText text/arithmetic.inc)
ptxtune_embed(ptxtune_ship kChooseText text/choose.inc)
ptxtune_embed(ptxtune_ship kLauncherText text/launcher.inc)
ptxtune_embed(ptxtune_ship kRuntimeText text/context.inc text/call.inc text/descriptors.inc)

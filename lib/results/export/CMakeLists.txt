ptxtune_module(export COLD USES base expr formats spec interchange report supervisor)

# The fixed parts of the exported headers.
ptxtune_embed(ptxtune_export kArithmeticText text/arithmetic.inc)
ptxtune_embed(ptxtune_export kChooseText text/choose.inc)
ptxtune_embed(ptxtune_export kLauncherText text/launcher.inc)
ptxtune_embed(ptxtune_export kRuntimeText text/context.inc text/call.inc text/descriptors.inc)

ptxtune_module(export COLD USES base input expr launch formats interchange report)

file(GLOB templates CONFIGURE_DEPENDS templates/*.inc)
ptxtune_embed(ptxtune_export kTemplates ${templates})

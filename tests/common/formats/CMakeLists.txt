ptxtune_test(formats USES formats)

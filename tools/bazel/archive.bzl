"""One static library from a C++ target and all that it depends on."""

def _static_archive_impl(ctx):
    objects = []
    for linker_input in ctx.attr.library[CcInfo].linking_context.linker_inputs.to_list():
        for library in linker_input.libraries:
            objects += library.pic_objects or library.objects

    # Files of different packages share names, so members are appended and never replaced.
    ctx.actions.run_shell(
        inputs = objects,
        outputs = [ctx.outputs.out],
        arguments = [ctx.outputs.out.path] + [file.path for file in objects],
        command = 'ar qcsD "$@"',
        use_default_shell_env = True,
    )

static_archive = rule(
    implementation = _static_archive_impl,
    attrs = {
        "library": attr.label(mandatory = True, providers = [CcInfo]),
        "out": attr.output(mandatory = True),
    },
)

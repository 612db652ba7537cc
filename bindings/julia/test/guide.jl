# The guide's examples run in order, in one module. Their `@assert`s check the results.

const GUIDE = joinpath(@__DIR__, "..", "..", "..", "docs", "julia.md")

isfile(GUIDE) && mktempdir() do folder
    examples, scope = collect(eachmatch(r"^```julia\n(.*?)^```"ms, read(GUIDE, String))), Module()
    @test !isempty(examples)
    for example in examples
        @test (cd(() -> include_string(scope, example[1], GUIDE), folder); true)
    end
end

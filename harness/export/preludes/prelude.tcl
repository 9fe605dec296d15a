# Written by `streamcheck export`. Save it as tests/unit/type/NAME.tcl, and run ./runtest --single unit/type/NAME.
# The suite's client does not tell an integer or a status from a string, or a nil from an empty value.

# Clients by name. Each connects when it first sends, and no wait is endless.
proc sc_start {protocol} {
    sc_drop_all
    set ::sc_protocol $protocol
}

proc sc_client {name} {
    if {![info exists ::sc_clients($name)]} {
        set ::sc_clients($name) [redis_deferring_client]
        if {$::sc_protocol == 3} {sc_call $name HELLO 3}
    }
    return $::sc_clients($name)
}

proc sc_send {name args} {
    [sc_client $name] {*}$args
}

proc sc_pipeline {name args} {
    set bytes ""
    foreach words $args {
        append bytes "*[llength $words]\r\n"
        foreach word $words {append bytes "\$[string length $word]\r\n$word\r\n"}
    }
    [sc_client $name] write $bytes
    [sc_client $name] flush
}

proc sc_has_reply {name ms} {
    set channel [$::sc_clients($name) channel]
    set timer [after $ms {set ::sc_is_readable 0}]
    fileevent $channel readable {set ::sc_is_readable 1}
    vwait ::sc_is_readable
    fileevent $channel readable {}
    after cancel $timer
    return $::sc_is_readable
}

proc sc_receive {name} {
    if {![sc_has_reply $name 10000]} {fail "no reply within 10 s"}
    $::sc_clients($name) read
}

proc sc_call {name args} {
    sc_send $name {*}$args
    sc_receive $name
}

proc sc_assert_blocked {name} {
    if {[sc_has_reply $name 100]} {fail "got '[sc_receive $name]', and should be blocked"}
}

proc sc_drop {name} {
    if {[info exists ::sc_clients($name)]} {
        $::sc_clients($name) close
        unset ::sc_clients($name)
    }
}

proc sc_drop_all {} {
    foreach name [array names ::sc_clients] {sc_drop $name}
}

# Connections are renewed now and then, since a server may tie each to a thread.
proc sc_renew {try} {
    if {$try % 200 == 199} {sc_drop_all}
}

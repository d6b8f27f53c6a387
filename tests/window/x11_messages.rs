//! Simulates a window manager and other clients with X11 protocol messages.

use std::path::Path;

use x11rb::connection::Connection;
use x11rb::protocol::Event;
use x11rb::protocol::xproto::{
    AtomEnum, ClientMessageEvent, ConnectionExt, CreateWindowAux, EventMask, PropMode,
    SELECTION_NOTIFY_EVENT, SelectionNotifyEvent, WindowClass,
};
use x11rb::wrapper::ConnectionExt as _;
use x11rb::{COPY_DEPTH_FROM_PARENT, COPY_FROM_PARENT, CURRENT_TIME};

use crate::polling::wait_until;
use crate::xvfb_harness::XvfbWindow;

impl XvfbWindow {
    pub fn request_close(&self) {
        self.send_client_message("WM_PROTOCOLS", [self.intern_atom("WM_DELETE_WINDOW"), 0, 0, 0, 0]);
    }

    pub fn set_minimized(&self, is_minimized: bool) {
        let (connection, states) = (
            &self.connection,
            Vec::from_iter(is_minimized.then(|| self.intern_atom("_NET_WM_STATE_HIDDEN"))),
        );
        connection
            .change_property32(
                PropMode::REPLACE,
                self.id,
                self.intern_atom("_NET_WM_STATE"),
                AtomEnum::ATOM,
                &states,
            )
            .unwrap();
        if is_minimized { connection.unmap_window(self.id) } else { connection.map_window(self.id) }
            .unwrap()
            .check()
            .unwrap();
    }

    /// Maps a window that covers the screen, and returns its ID.
    pub fn map_occluding_window(&self) -> u32 {
        let occluder = self.create_helper_window();
        self.connection.map_window(occluder).unwrap().check().unwrap();
        occluder
    }

    /// Acts as the drag source in the XDND protocol.
    pub fn drop_file(&self, file: &Path) {
        let (connection, source, uri_list_atom) =
            (&self.connection, self.create_helper_window(), self.intern_atom("text/uri-list"));
        connection.set_selection_owner(source, self.intern_atom("XdndSelection"), CURRENT_TIME).unwrap();
        self.send_client_message("XdndEnter", [source, 5 << 24, uri_list_atom, 0, 0]);
        self.send_client_message(
            "XdndPosition",
            [source, 0, 100 << 16 | 100, CURRENT_TIME, self.intern_atom("XdndActionCopy")],
        );
        let request =
            wait_until("the window requests the file", || match connection.poll_for_event().unwrap()? {
                Event::SelectionRequest(request) => Some(request),
                _ => None,
            });
        let uri = format!("file://{}\r\n", file.display()).replace(' ', "%20");
        connection
            .change_property8(
                PropMode::REPLACE,
                request.requestor,
                request.property,
                uri_list_atom,
                uri.as_bytes(),
            )
            .unwrap();
        let reply = SelectionNotifyEvent {
            response_type: SELECTION_NOTIFY_EVENT,
            sequence: 0,
            time: request.time,
            requestor: request.requestor,
            selection: request.selection,
            target: uri_list_atom,
            property: request.property,
        };
        connection.send_event(false, request.requestor, EventMask::NO_EVENT, reply).unwrap();
        self.send_client_message("XdndDrop", [source, 0, CURRENT_TIME, 0, 0]);
    }

    fn create_helper_window(&self) -> u32 {
        let (connection, attributes) = (&self.connection, &CreateWindowAux::new().background_pixel(0));
        let (id, root, class) =
            (connection.generate_id().unwrap(), connection.setup().roots[0].root, WindowClass::INPUT_OUTPUT);
        connection
            .create_window(
                COPY_DEPTH_FROM_PARENT,
                id,
                root,
                0,
                0,
                4000,
                4000,
                0,
                class,
                COPY_FROM_PARENT,
                attributes,
            )
            .unwrap();
        id
    }

    fn intern_atom(&self, name: &str) -> u32 {
        self.connection.intern_atom(false, name.as_bytes()).unwrap().reply().unwrap().atom
    }

    fn send_client_message(&self, message_type: &str, data: [u32; 5]) {
        let message = ClientMessageEvent::new(32, self.id, self.intern_atom(message_type), data);
        self.connection.send_event(false, self.id, EventMask::NO_EVENT, message).unwrap().check().unwrap();
    }
}

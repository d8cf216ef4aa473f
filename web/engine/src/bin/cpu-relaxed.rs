fn main() {
    imrad_model::warm_up();
    imrad_engine::serve(imrad_engine::on_cpu);
}
